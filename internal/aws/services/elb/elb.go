// Package elb holds the native types of Classic Load Balancers.
package elb

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
)

// Types lists the package's resources and data sources.
func Types() []native.Type { return []native.Type{balancerResource.Build(), accountData.Build()} }

// Client is the SDK client for a call.
func Client(c *native.Call) *elb.Client { return sdk.ELB(c) }

const notFound = "LoadBalancerNotFound"

var balancers = &native.Batch[types.LoadBalancerDescription]{Max: 20, Fetch: func(c *native.Call, _ string, names []string) (map[string]types.LoadBalancerDescription, error) {
	pages := native.Pages(Client(c).DescribeLoadBalancers, &elb.DescribeLoadBalancersInput{LoadBalancerNames: names})
	all, err := native.Collect(c, pages, func(page *elb.DescribeLoadBalancersOutput) []types.LoadBalancerDescription {
		return page.LoadBalancerDescriptions
	})
	found := map[string]types.LoadBalancerDescription{}
	for _, one := range all {
		found[aws.ToString(one.LoadBalancerName)] = one
	}
	return found, native.GoneIf(err, notFound)
}}

var tagsByName = &native.Batch[map[string]string]{Max: 20, Fetch: func(c *native.Call, _ string, names []string) (map[string]map[string]string, error) {
	out, err := Client(c).DescribeTags(c, &elb.DescribeTagsInput{LoadBalancerNames: names})
	if err != nil {
		return nil, native.GoneIf(err, notFound)
	}
	found := map[string]map[string]string{}
	for _, description := range out.TagDescriptions {
		tags := map[string]string{}
		for _, tag := range description.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		found[aws.ToString(description.LoadBalancerName)] = tags
	}
	return found, nil
}}

func tagList(tags map[string]string) (list []types.Tag) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, types.Tag{Key: &key, Value: new(tags[key])})
	}
	return list
}

func retag(c *native.Call, b *balancer, set map[string]string, remove []string) (err error) {
	if len(remove) > 0 {
		in := &elb.RemoveTagsInput{LoadBalancerNames: []string{b.ID}}
		for _, key := range remove {
			in.Tags = append(in.Tags, types.TagKeyOnly{Key: &key})
		}
		_, err = Client(c).RemoveTags(c, in)
	}
	if err == nil && len(set) > 0 {
		_, err = Client(c).AddTags(c, &elb.AddTagsInput{LoadBalancerNames: []string{b.ID}, Tags: tagList(set)})
	}
	return err
}
