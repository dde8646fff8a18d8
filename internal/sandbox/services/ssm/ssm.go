// Package ssm models Parameter Store, with the public parameters that name AWS's images.
// It keeps only a parameter's latest version, and stores a SecureString as it was given.
package ssm

import (
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/schemas"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/wire"
)

// Service declares the model.
func Service() cloud.Service {
	return cloud.Service{
		Name: "ssm",
		API:  wire.API{Protocol: wire.JSON, Schema: schemas.AmazonSSM},
		Operations: []cloud.Operation{
			cloud.Write(putParameter, "Name", "Value"),
			cloud.Write(deleteParameter, "Name"),
			cloud.Read(getParameter, "Name"),
			cloud.Read(getParameters, "Names"),
			cloud.Read(getParametersByPath, "Path"),
			cloud.Read(describeParameters),
			cloud.Read(listTagsForResource, "ResourceType", "ResourceId"),
			cloud.Write(addTagsToResource, "ResourceType", "ResourceId", "Tags"),
			cloud.Write(removeTagsFromResource, "ResourceType", "ResourceId", "TagKeys"),
		},
		Limits: []cloud.Limit{
			{Operations: []string{"GetParameter*"}, Burst: 40, PerSecond: 40},
			{Operations: []string{"PutParameter", "DeleteParameter", "DescribeParameters"}, Burst: 3, PerSecond: 3, Each: true},
		},
	}
}

type parameter struct {
	Metadata types.ParameterMetadata
	Value    string
	Tags     cloud.Tags
}

// region keys its parameters by name, without any leading slash.
type region struct{ Parameters map[string]*parameter }

var store = cloud.Regional("ssm", func(*cloud.Call) *region { return &region{Parameters: map[string]*parameter{}} })

func tagsOf(list []types.Tag) cloud.Tags {
	return cloud.TagsOf(list, func(t types.Tag) (key, value *string) { return t.Key, t.Value })
}

func tagged(c *cloud.Call, kind types.ResourceTypeForTagging, name *string) (*parameter, error) {
	if kind != types.ResourceTypeForTaggingParameter {
		return nil, c.Lacks("tags on a %s", kind)
	}
	if p := store.In(c).Parameters[keyOf(c, *name)]; p != nil {
		return p, nil
	}
	return nil, &types.InvalidResourceId{}
}

func listTagsForResource(c *cloud.Call, in *ssm.ListTagsForResourceInput) (*ssm.ListTagsForResourceOutput, error) {
	p, err := tagged(c, in.ResourceType, in.ResourceId)
	if err != nil {
		return nil, err
	}
	return &ssm.ListTagsForResourceOutput{TagList: cloud.TagList(p.Tags, func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} })}, nil
}

const maxTags = 50

func addTagsToResource(c *cloud.Call, in *ssm.AddTagsToResourceInput) (*ssm.AddTagsToResourceOutput, error) {
	p, err := tagged(c, in.ResourceType, in.ResourceId)
	if err != nil {
		return nil, err
	}
	tags := p.Tags.With(tagsOf(in.Tags))
	if len(tags) > maxTags {
		return nil, &types.TooManyTagsError{}
	}
	p.Tags = tags
	return nil, nil
}

func removeTagsFromResource(c *cloud.Call, in *ssm.RemoveTagsFromResourceInput) (*ssm.RemoveTagsFromResourceOutput, error) {
	p, err := tagged(c, in.ResourceType, in.ResourceId)
	if err == nil {
		p.Tags.Remove(in.TagKeys...)
	}
	return nil, err
}
