package elb

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"berth/internal/sandbox/cloud"
)

// withTags gives the tags that a balancer has once the list is added.
func withTags(c *cloud.Call, tags cloud.Tags, list []types.Tag) (cloud.Tags, error) {
	if list != nil && len(list) == 0 {
		return nil, c.Count("tags", 0, 1, 50)
	}
	const characters = `[\p{L}\p{Z}\p{N}_.:/=+\-@]*`
	for _, tag := range list {
		if err := cmp.Or(
			c.Require(tag, "Key"), c.Length("tags.member.key", tag.Key, 1, 128), c.Pattern("tags.member.key", tag.Key, characters),
			c.Length("tags.member.value", tag.Value, 0, 256), c.Pattern("tags.member.value", tag.Value, characters),
		); err != nil {
			return nil, err
		}
	}
	added := cloud.TagsOf(list, func(tag types.Tag) (key, value *string) { return tag.Key, tag.Value })
	if len(added) < len(list) {
		return nil, &types.DuplicateTagKeysException{Message: cloud.Message("A tag key was specified more than once")}
	}
	if tags = tags.With(added); len(tags) > 50 {
		return nil, &types.TooManyTagsException{Message: cloud.Message("The quota for the number of tags on a load balancer has been reached")}
	}
	return tags, nil
}

// onlyOne is for the calls that take a list of names, but only with one in it.
func onlyOne(c *cloud.Call, names []string) (*balancer, error) {
	if err := c.Count("loadBalancerNames", len(names), 1, 1); err != nil {
		return nil, err
	}
	return get(c, names[0])
}

func addTags(c *cloud.Call, in *elb.AddTagsInput) (*elb.AddTagsOutput, error) {
	b, err := onlyOne(c, in.LoadBalancerNames)
	if err != nil {
		return nil, err
	}
	tags, err := withTags(c, b.Tags, in.Tags)
	if err == nil {
		b.Tags = tags
	}
	return nil, err
}

func removeTags(c *cloud.Call, in *elb.RemoveTagsInput) (*elb.RemoveTagsOutput, error) {
	b, err := onlyOne(c, in.LoadBalancerNames)
	if err != nil {
		return nil, err
	}
	for _, tag := range in.Tags {
		b.Tags.Remove(aws.ToString(tag.Key))
	}
	return nil, nil
}

func describeTags(c *cloud.Call, in *elb.DescribeTagsInput) (*elb.DescribeTagsOutput, error) {
	found, err := getAll(c, in.LoadBalancerNames)
	if err := cmp.Or(c.Count("loadBalancerNames", len(in.LoadBalancerNames), 1, 20), err); err != nil {
		return nil, err
	}
	out := &elb.DescribeTagsOutput{}
	for _, b := range found {
		tags := cloud.TagList(b.Tags, func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} })
		out.TagDescriptions = append(out.TagDescriptions, types.TagDescription{LoadBalancerName: b.Description.LoadBalancerName, Tags: tags})
	}
	return out, nil
}
