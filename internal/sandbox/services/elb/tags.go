package elb

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"berth/internal/sandbox/cloud"
)

// withTags gives the tags that a load balancer has once the list is added.
func withTags(c *cloud.Call, tags cloud.Tags, list []types.Tag) (cloud.Tags, error) {
	if list != nil && len(list) == 0 {
		return nil, c.Count("tags", 0, 1, 50)
	}
	for _, tag := range list {
		if err := cmp.Or(c.Require(tag, "Key"), c.CheckTag(tag.Key, tag.Value)); err != nil {
			return nil, err
		}
	}
	added := cloud.TagsOf(list)
	if len(added) < len(list) {
		return nil, &types.DuplicateTagKeysException{Message: cloud.Message("A tag key was specified more than once")}
	}
	return tags.Add(added, &types.TooManyTagsException{Message: cloud.Message("The quota for the number of tags on a load balancer has been reached")})
}

var taggedLoadBalancer = cloud.By("LoadBalancerNames", onlyOne)

// onlyOne is for the calls that take a list of names, but only with one in it.
func onlyOne(c *cloud.Call, names []string) (*loadBalancer, error) {
	if err := c.Count("loadBalancerNames", len(names), 1, 1); err != nil {
		return nil, err
	}
	return get(c, names[0])
}

func addTags(c *cloud.Call, b *loadBalancer, in *elb.AddTagsInput) (*elb.AddTagsOutput, error) {
	tags, err := withTags(c, b.Tags, in.Tags)
	if err == nil {
		b.Tags = tags
	}
	return nil, err
}

func removeTags(_ *cloud.Call, b *loadBalancer, in *elb.RemoveTagsInput) (*elb.RemoveTagsOutput, error) {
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
		tags := cloud.TagList[types.Tag](b.Tags)
		out.TagDescriptions = append(out.TagDescriptions, types.TagDescription{LoadBalancerName: b.Description.LoadBalancerName, Tags: tags})
	}
	return out, nil
}
