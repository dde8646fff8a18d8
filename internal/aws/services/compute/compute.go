// Package compute holds the native types that say how EC2 starts an instance: key pairs and launch templates.
package compute

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/aws/native"
	network "berth/internal/aws/services/ec2"
)

// Types lists the package's resources.
func Types() []native.Type { return []native.Type{keyPairResource.Build(), templateResource.Build()} }

func client(c *native.Call) *ec2.Client { return network.Client(c) }

// NewKeyPair is what a run touches when it imports a key pair, which Auto Scaling may not see at once.
func NewKeyPair(name string) native.Thing { return native.Thing{Kind: "new key pair", Name: name} }

func tagList(tags map[string]string) (list []types.Tag) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, types.Tag{Key: &key, Value: new(tags[key])})
	}
	return list
}

func tagMap(list []types.Tag) map[string]string {
	tags := make(map[string]string, len(list))
	for _, tag := range list {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}

func tagSpecifications(resource types.ResourceType, tags map[string]string) []types.TagSpecification {
	if len(tags) == 0 {
		return nil
	}
	return []types.TagSpecification{{ResourceType: resource, Tags: tagList(tags)}}
}
