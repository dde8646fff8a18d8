package elbv2

import (
	"cmp"
	"maps"
	"strings"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/sandbox/cloud"
)

func tagOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(addTags, "ResourceArns", "Tags"), cloud.Write(removeTags, "ResourceArns", "TagKeys"), cloud.Read(describeTags, "ResourceArns"),
	}
}

// withTags gives the tags that a resource has once the list is added.
func withTags(c *cloud.Call, tags cloud.Tags, list []types.Tag) (cloud.Tags, error) {
	for _, tag := range list {
		if err := cmp.Or(c.Require(tag, "Key"), c.CheckTag(tag.Key, tag.Value)); err != nil {
			return nil, err
		} else if strings.HasPrefix(*tag.Key, "aws:") {
			return nil, c.Invalid("Tag keys starting with 'aws:' are reserved for internal use")
		}
	}
	added := cloud.TagsOf(list)
	if len(added) < len(list) {
		return nil, &types.DuplicateTagKeysException{Message: cloud.Message("A tag key was specified more than once")}
	}
	return tags.Add(added, &types.TooManyTagsException{Message: cloud.Message("The quota for the number of tags on a resource has been reached")})
}

// newTags reads the tags that a resource is created with. The list may be left out, but AWS refuses an empty one.
func newTags(c *cloud.Call, list []types.Tag) (cloud.Tags, error) {
	if list != nil && len(list) == 0 {
		return nil, c.Count("tags", 0, 1, 50)
	}
	return withTags(c, nil, list)
}

func (r *region) checkExist(c *cloud.Call, arns []string) error {
	if len(arns) > maxBatch {
		return c.Invalid("You cannot specify more than '%d' resources at a time", maxBatch)
	}
	for _, arn := range arns {
		if _, exists := r.Tags[arn]; exists {
			continue
		} else if kind := kindOf(arn); nouns[kind] != "" {
			return absent(c, kind, arn)
		}
		return c.Invalid("'%s' must be in ARN format", arn)
	}
	return nil
}

func addTags(c *cloud.Call, in *elbv2.AddTagsInput) (*elbv2.AddTagsOutput, error) {
	r, changed := store.In(c), map[string]cloud.Tags{}
	err := cmp.Or(r.checkExist(c, in.ResourceArns), c.Count("tags", len(in.Tags), 1, 50))
	for _, arn := range in.ResourceArns {
		if err == nil {
			changed[arn], err = withTags(c, r.Tags[arn], in.Tags)
		}
	}
	if err == nil {
		maps.Copy(r.Tags, changed)
	}
	return nil, err
}

func removeTags(c *cloud.Call, in *elbv2.RemoveTagsInput) (*elbv2.RemoveTagsOutput, error) {
	r := store.In(c)
	if err := r.checkExist(c, in.ResourceArns); err != nil {
		return nil, err
	}
	for _, arn := range in.ResourceArns {
		r.Tags[arn].Remove(in.TagKeys...)
	}
	return nil, nil
}

func describeTags(c *cloud.Call, in *elbv2.DescribeTagsInput) (*elbv2.DescribeTagsOutput, error) {
	r, out := store.In(c), &elbv2.DescribeTagsOutput{}
	if err := r.checkExist(c, in.ResourceArns); err != nil {
		return nil, err
	}
	for _, arn := range in.ResourceArns {
		tags := cloud.TagList[types.Tag](r.Tags[arn])
		out.TagDescriptions = append(out.TagDescriptions, types.TagDescription{ResourceArn: &arn, Tags: tags})
	}
	return out, nil
}
