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
		cloud.Tag[iam.TagRoleInput, iam.TagRoleOutput](namedRole, addTags, "RoleName"),
		cloud.Untag[iam.UntagRoleInput, iam.UntagRoleOutput](namedRole, "RoleName"),
		cloud.Read(listTags[*iam.ListRoleTagsInput, iam.ListRoleTagsOutput](namedRole), "RoleName"),
		cloud.Tag[iam.TagPolicyInput, iam.TagPolicyOutput](namedEditablePolicy, addTags, "PolicyArn"),
		cloud.Untag[iam.UntagPolicyInput, iam.UntagPolicyOutput](namedEditablePolicy, "PolicyArn"),
		cloud.Read(listTags[*iam.ListPolicyTagsInput, iam.ListPolicyTagsOutput](namedPolicy), "PolicyArn"),
		cloud.Tag[iam.TagInstanceProfileInput, iam.TagInstanceProfileOutput](namedProfile, addTags, "InstanceProfileName"),
		cloud.Untag[iam.UntagInstanceProfileInput, iam.UntagInstanceProfileOutput](namedProfile, "InstanceProfileName"),
		cloud.Read(listTags[*iam.ListInstanceProfileTagsInput, iam.ListInstanceProfileTagsOutput](namedProfile), "InstanceProfileName"),
		cloud.Tag[iam.TagUserInput, iam.TagUserOutput](namedUser, addTags, "UserName"),
		cloud.Untag[iam.UntagUserInput, iam.UntagUserOutput](namedUser, "UserName"),
		cloud.Read(listTags[*iam.ListUserTagsInput, iam.ListUserTagsOutput](namedUser), "UserName"),
	}
}

// addTags gives the tags with more added, or unchanged with an error.
func addTags(c *cloud.Call, tags cloud.Tags, more []types.Tag) (cloud.Tags, error) {
	seen := map[string]bool{}
	for _, tag := range more {
		if err := cmp.Or(c.Require(tag, "Key", "Value"), c.Length("tags.member.key", tag.Key, 1, 128), c.Length("tags.member.value", tag.Value, 0, 256),
			c.Pattern("tags.member.key", tag.Key, cloud.TagCharacter+"+"), c.Pattern("tags.member.value", tag.Value, cloud.TagCharacter+"*")); err != nil {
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
	return tags.Add(cloud.TagsOf(more), overLimit("The number of tags has reached the maximum limit."))
}

func tagsIfAny(tags cloud.Tags) []types.Tag {
	if len(tags) == 0 {
		return nil
	}
	return cloud.TagList[types.Tag](tags)
}

// listTags serves every kind of entity, since their operations differ only in name.
func listTags[In cloud.Input, Out, R any](lookup cloud.Lookup[*R]) func(*cloud.Call, In) (*Out, error) {
	return cloud.On(lookup, func(c *cloud.Call, entity *R, in In) (*Out, error) {
		all, key := cloud.TagList[types.Tag](*cloud.TagsIn(entity)), func(tag types.Tag) string { return *tag.Key }
		tags, next, err := page(c, all, key, cloud.Field[*string](in, "Marker"), cloud.Field[*int32](in, "MaxItems"))
		return cloud.Recast[Out](iam.ListRoleTagsOutput{Tags: tags, Marker: next, IsTruncated: next != nil}), err
	})
}
