package iam

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"berth/internal/sandbox/cloud"
)

func tagOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(tagRole, "RoleName", "Tags"),
		cloud.Write(untagRole, "RoleName", "TagKeys"),
		cloud.Read(listRoleTags, "RoleName"),
		cloud.Write(tagPolicy, "PolicyArn", "Tags"),
		cloud.Write(untagPolicy, "PolicyArn", "TagKeys"),
		cloud.Read(listPolicyTags, "PolicyArn"),
		cloud.Write(tagInstanceProfile, "InstanceProfileName", "Tags"),
		cloud.Write(untagInstanceProfile, "InstanceProfileName", "TagKeys"),
		cloud.Read(listInstanceProfileTags, "InstanceProfileName"),
	}
}

const maxTags = 50

// addTags gives the tags with more added, or unchanged with an error.
func addTags(c *cloud.Call, tags cloud.Tags, more []types.Tag) (cloud.Tags, error) {
	seen := map[string]bool{}
	for _, tag := range more {
		if err := cmp.Or(c.Require(tag, "Key", "Value"), c.Length("tags.member.key", tag.Key, 1, 128), c.Length("tags.member.value", tag.Value, 0, 256),
			c.Pattern("tags.member.key", tag.Key, `[\p{L}\p{Z}\p{N}_.:/=+\-@]+`), c.Pattern("tags.member.value", tag.Value, `[\p{L}\p{Z}\p{N}_.:/=+\-@]*`)); err != nil {
			return tags, err
		}
		if strings.HasPrefix(key(*tag.Key), "aws:") {
			return tags, &types.InvalidInputException{Message: cloud.Message("Tag keys beginning with aws: are reserved for system use.")}
		}
		if seen[key(*tag.Key)] {
			return tags, &types.InvalidInputException{Message: cloud.Message("Duplicate tag keys found. Please note that Tag keys are case insensitive.")}
		}
		seen[key(*tag.Key)] = true
	}
	merged := tags.With(cloud.TagsOf(more, func(t types.Tag) (key, value *string) { return t.Key, t.Value }))
	if len(merged) > maxTags {
		return tags, overLimit("The number of tags has reached the maximum limit.")
	}
	return merged, nil
}

func tagList(tags cloud.Tags) []types.Tag {
	return cloud.TagList(tags, func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} })
}

func tagsIfAny(tags cloud.Tags) []types.Tag {
	if len(tags) == 0 {
		return nil
	}
	return tagList(tags)
}

func tagKey(tag types.Tag) string { return *tag.Key }

func tagRole(c *cloud.Call, in *iam.TagRoleInput) (*iam.TagRoleOutput, error) {
	r, err := findRole(c, in.RoleName)
	if err == nil {
		r.Tags, err = addTags(c, r.Tags, in.Tags)
	}
	return nil, err
}

func untagRole(c *cloud.Call, in *iam.UntagRoleInput) (*iam.UntagRoleOutput, error) {
	r, err := findRole(c, in.RoleName)
	if err == nil {
		r.Tags.Remove(in.TagKeys...)
	}
	return nil, err
}

func listRoleTags(c *cloud.Call, in *iam.ListRoleTagsInput) (*iam.ListRoleTagsOutput, error) {
	r, err := findRole(c, in.RoleName)
	if err != nil {
		return nil, err
	}
	tags, next, err := page(c, tagList(r.Tags), tagKey, in.Marker, in.MaxItems)
	return &iam.ListRoleTagsOutput{Tags: tags, Marker: next, IsTruncated: next != nil}, err
}

func tagPolicy(c *cloud.Call, in *iam.TagPolicyInput) (*iam.TagPolicyOutput, error) {
	p, err := editablePolicy(c, in.PolicyArn)
	if err == nil {
		p.Tags, err = addTags(c, p.Tags, in.Tags)
	}
	return nil, err
}

func untagPolicy(c *cloud.Call, in *iam.UntagPolicyInput) (*iam.UntagPolicyOutput, error) {
	p, err := editablePolicy(c, in.PolicyArn)
	if err == nil {
		p.Tags.Remove(in.TagKeys...)
	}
	return nil, err
}

func listPolicyTags(c *cloud.Call, in *iam.ListPolicyTagsInput) (*iam.ListPolicyTagsOutput, error) {
	p, err := findPolicy(c, in.PolicyArn)
	if err != nil {
		return nil, err
	}
	tags, next, err := page(c, tagList(p.Tags), tagKey, in.Marker, in.MaxItems)
	return &iam.ListPolicyTagsOutput{Tags: tags, Marker: next, IsTruncated: next != nil}, err
}

func tagInstanceProfile(c *cloud.Call, in *iam.TagInstanceProfileInput) (*iam.TagInstanceProfileOutput, error) {
	p, err := findProfile(c, in.InstanceProfileName)
	if err == nil {
		p.Tags, err = addTags(c, p.Tags, in.Tags)
	}
	return nil, err
}

func untagInstanceProfile(c *cloud.Call, in *iam.UntagInstanceProfileInput) (*iam.UntagInstanceProfileOutput, error) {
	p, err := findProfile(c, in.InstanceProfileName)
	if err == nil {
		p.Tags.Remove(in.TagKeys...)
	}
	return nil, err
}

func listInstanceProfileTags(c *cloud.Call, in *iam.ListInstanceProfileTagsInput) (*iam.ListInstanceProfileTagsOutput, error) {
	p, err := findProfile(c, in.InstanceProfileName)
	if err != nil {
		return nil, err
	}
	tags, next, err := page(c, tagList(p.Tags), tagKey, in.Marker, in.MaxItems)
	return &iam.ListInstanceProfileTagsOutput{Tags: tags, Marker: next, IsTruncated: next != nil}, err
}
