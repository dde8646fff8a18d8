package ecs

import (
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

// tag is one tag of an object that something else manages, such as the cluster of a Batch compute environment.
type tag struct {
	native.Regional
	ResourceARN string `tf:"resource_arn,required,replace"`
	Key         string `tf:"key,required,replace"`
	Value       string `tf:"value,required"`
}

// TagResource has no Identity: to give a tag that exists a new value is a use of the type, and no collision.
var TagResource = native.Resource[tag]{
	Name:     "aws_ecs_tag",
	Recovery: native.ByName,
	Find:     func(_ *native.Call, t *tag) (string, error) { return t.id(), nil },
	Create:   setTag,
	Update:   func(c *native.Call, _, t *tag) error { return setTag(c, t) },
	Delete: func(c *native.Call, t *tag) error {
		return goneWithOwner(retag(c, t.ResourceARN, nil, []string{t.Key}))
	},

	// The id says which tag this is, so an import needs nothing more. A key cannot hold a comma.
	Read: func(c *native.Call, t *tag) error {
		t.ResourceARN, t.Key, _ = strings.Cut(t.ID, ",")
		if t.ResourceARN == "" || t.Key == "" {
			return errors.New("the id must be RESOURCE_ARN,KEY")
		}
		out, err := Client(c).ListTagsForResource(c, &ecs.ListTagsForResourceInput{ResourceArn: &t.ResourceARN})
		if err != nil {
			return goneWithOwner(err)
		}
		value, exists := model.FromPairs(out.Tags)[t.Key]
		if !exists {
			return native.ErrGone
		}
		t.Value = value
		return nil
	},
}

func (t *tag) id() string { return t.ResourceARN + "," + t.Key }

func setTag(c *native.Call, t *tag) error {
	t.ID = t.id()
	return retag(c, t.ResourceARN, map[string]string{t.Key: t.Value}, nil)
}

// goneWithOwner takes a tag to be gone if what it was on is. ECS keeps a deleted cluster or service for a while, as inactive.
func goneWithOwner(err error) error {
	if retry.Says(err, invalidParameter, " is inactive") {
		return native.ErrGone
	}
	return native.GoneIf(err, "ResourceNotFoundException", clusterNotFound)
}
