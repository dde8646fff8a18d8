// Package ecr models the repositories of the Elastic Container Registry. An image is only a
// manifest with tags, and lifecycle policies are checked and kept but expire nothing.
package ecr

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecr/schemas"
	"github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/wire"
)

// Service declares the model.
func Service() cloud.Service {
	const name = "RepositoryName"
	return cloud.Service{
		Name:        "ecr",
		API:         wire.API{Protocol: wire.JSON, Schema: schemas.AmazonEC2ContainerRegistry_V20150921},
		InvalidCode: "InvalidParameterException",
		Operations: []cloud.Operation{
			cloud.Write(createRepository, name),
			cloud.Read(describeRepositories),
			cloud.Write(putImageTagMutability, name, "ImageTagMutability"),
			cloud.Write(putImageScanningConfiguration, name, "ImageScanningConfiguration"),
			cloud.Write(deleteRepository, name),
			cloud.Write(putImage, name, "ImageManifest"),
			cloud.Read(describeImages, name),
			cloud.Write(putLifecyclePolicy, name, "LifecyclePolicyText"),
			cloud.Read(getLifecyclePolicy, name),
			cloud.Write(deleteLifecyclePolicy, name),
			cloud.Read(listTagsForResource, "ResourceArn"),
			cloud.Write(tagResource, "ResourceArn", "Tags"),
			cloud.Write(untagResource, "ResourceArn", "TagKeys"),
		},
	}
}

type repository struct {
	types.Repository
	Tags      cloud.Tags
	Lifecycle *string
	Images    []types.ImageDetail
}

type region struct{ Repositories map[string]*repository }

var store = cloud.Regional("ecr", func(*cloud.Call) *region { return &region{Repositories: map[string]*repository{}} })

func find(c *cloud.Call, registry, name *string) (*repository, error) {
	if registry == nil {
		registry = &c.AccountID
	}
	if r := store.In(c).Repositories[aws.ToString(name)]; r != nil && *registry == c.AccountID {
		return r, nil
	}
	return nil, &types.RepositoryNotFoundException{Message: cloud.Message("The repository with name '%s' does not exist in the registry with id '%s'", aws.ToString(name), *registry)}
}

func findByARN(c *cloud.Call, arn *string) (*repository, error) {
	name, ok := strings.CutPrefix(*arn, c.ARN("ecr", "repository/"))
	if !ok {
		return nil, c.Invalid("Invalid parameter at 'resourceArn' failed to satisfy constraint: 'Invalid ARN'")
	}
	return find(c, nil, &name)
}

func (r *repository) tag(list []types.Tag) error {
	tags := r.Tags.With(cloud.TagsOf(list, func(t types.Tag) (key, value *string) { return t.Key, t.Value }))
	if len(tags) > 50 {
		return &types.TooManyTagsException{Message: cloud.Message("A repository can have at most 50 tags.")}
	}
	r.Tags = tags
	return nil
}

func listTagsForResource(c *cloud.Call, in *ecr.ListTagsForResourceInput) (*ecr.ListTagsForResourceOutput, error) {
	r, err := findByARN(c, in.ResourceArn)
	if err != nil {
		return nil, err
	}
	return &ecr.ListTagsForResourceOutput{Tags: cloud.TagList(r.Tags, func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} })}, nil
}

func tagResource(c *cloud.Call, in *ecr.TagResourceInput) (*ecr.TagResourceOutput, error) {
	r, err := findByARN(c, in.ResourceArn)
	if err == nil {
		err = r.tag(in.Tags)
	}
	return nil, err
}

func untagResource(c *cloud.Call, in *ecr.UntagResourceInput) (*ecr.UntagResourceOutput, error) {
	r, err := findByARN(c, in.ResourceArn)
	if err == nil {
		r.Tags.Remove(in.TagKeys...)
	}
	return nil, err
}
