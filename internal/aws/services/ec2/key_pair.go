package ec2

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
)

type keyPair struct {
	native.Regional
	native.Tagged
	KeyName       string    `tf:"key_name,computed,replace" conflicts:"key_name_prefix"`
	KeyNamePrefix string    `tf:"key_name_prefix,computed,replace"`
	PublicKey     publicKey `tf:"public_key,required,replace" api:"-"`
	ARN           string    `tf:"arn,output"`
	Fingerprint   string    `tf:"fingerprint,output" api:"KeyFingerprint"`
	KeyPairID     string    `tf:"key_pair_id,output"`
	KeyType       string    `tf:"key_type,output"`
}

type publicKey string

// Same implements model.Comparer. EC2 does not keep the comment of a key in OpenSSH's form.
func (publicKey) Same(a, b string) bool {
	material := func(key string) []string {
		fields := strings.Fields(key)
		if len(fields) > 2 && strings.HasPrefix(fields[0], "ssh-") {
			return fields[:2]
		}
		return fields
	}
	return slices.Equal(material(a), material(b))
}

var KeyPairResource = native.Resource[keyPair]{
	Name:     "aws_key_pair",
	Version:  1,
	Recovery: native.ByName,
	Identity: native.UniqueInRegion("key pair", "key_name"),
	Naming:   native.Naming{Field: "key_name", Generated: true},
	Find:     func(_ *native.Call, k *keyPair) (string, error) { return k.KeyName, nil },

	Validate: func(v *native.Validation, k *keyPair) {
		if strings.Contains(string(k.PublicKey), "PRIVATE KEY") {
			v.Errorf("public_key", "This is a private key, which must not leave your machine. Give its public half, usually the file that ends in .pub.")
		}
	},

	// The official provider would replace a pair whose key is stored with the newline of its file.
	Plan: func(d *native.Diff, _, k *keyPair) {
		if trimmed := publicKey(strings.TrimSpace(string(k.PublicKey))); trimmed != k.PublicKey && d.Changed("public_key") {
			k.PublicKey = trimmed
			d.Restate("public_key")
		}
	},

	Create: func(c *native.Call, k *keyPair) error {
		k.KeyName = c.Name(k.KeyName, k.KeyNamePrefix)
		out, err := Client(c).ImportKeyPair(c, &ec2.ImportKeyPairInput{
			KeyName: &k.KeyName, PublicKeyMaterial: []byte(k.PublicKey), TagSpecifications: tagSpecifications(types.ResourceTypeKeyPair, k.TagsAll),
		})
		if err != nil {
			return err
		}
		k.ID, k.KeyPairID = k.KeyName, aws.ToString(out.KeyPairId)
		c.Touch(NewKeyPair(k.ID))
		return nil
	},

	Read: native.ReadFrom(keyPairs, func(c *native.Call, k *keyPair, found types.KeyPairInfo) error {
		// A key that was imported again under the same name has another fingerprint.
		if k.PublicKey == "" || k.Fingerprint != "" && k.Fingerprint != aws.ToString(found.KeyFingerprint) {
			k.PublicKey = publicKey(strings.TrimSpace(aws.ToString(found.PublicKey)))
		}
		model.FromAPI(k, &found)
		k.ARN, k.KeyNamePrefix, k.TagsAll = c.ARN("ec2", "key-pair/"+k.ID), native.PrefixOf(k.ID), model.FromPairs(found.Tags)
		return nil
	}),

	Delete: func(c *native.Call, k *keyPair) error {
		_, err := Client(c).DeleteKeyPair(c, &ec2.DeleteKeyPairInput{KeyName: &k.ID})
		return err
	},

	Tag: func(c *native.Call, k *keyPair, set map[string]string, remove []string) error {
		return retag(c, k.KeyPairID, set, remove)
	},
}

var keyPairs = native.BatchOf(100, func(c *native.Call, _ string, names []string) ([]types.KeyPairInfo, error) {
	out, err := Client(c).DescribeKeyPairs(c, &ec2.DescribeKeyPairsInput{KeyNames: names, IncludePublicKey: new(true)})
	if err != nil {
		return nil, native.GoneIf(err, "InvalidKeyPair.NotFound")
	}
	return out.KeyPairs, nil
}, func(found types.KeyPairInfo) *string { return found.KeyName })

// NewKeyPair is what a run touches when it imports a key pair, which Auto Scaling may not see at once.
func NewKeyPair(name string) native.Thing { return native.Thing{Kind: "new key pair", Name: name} }
