package ec2

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox/cloud"
)

func computeOperations() []cloud.Operation {
	return slices.Concat(keyPairOperations(), templateOperations(), instanceOperations())
}

// compute is what a region holds beside its network, which keeps the tags of these too. Each map is keyed by id.
type compute struct {
	KeyPairs  table[types.KeyPairInfo]
	Templates table[template]
	Instances table[instance]
}

var computeStore = cloud.Regional("ec2-compute", func(*cloud.Call) *compute {
	return &compute{KeyPairs: table[types.KeyPairInfo]{}, Templates: table[template]{}, Instances: table[instance]{}}
})

var (
	keyPairKind  = kind{types.ResourceTypeKeyPair, "key", "InvalidKeyPair.NotFound", "key pair"}
	templateKind = kind{types.ResourceTypeLaunchTemplate, "lt", "InvalidLaunchTemplateId.NotFound", "launch template ID"}
	instanceKind = kind{types.ResourceTypeInstance, "i", "InvalidInstanceID.NotFound", "instance ID"}
)
