package logs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/lambda"
)

const maxSubscriptions = 2

func (g *logGroup) subscriptionAt(name string) int {
	return slices.IndexFunc(g.Subscriptions, func(f types.SubscriptionFilter) bool { return *f.FilterName == name })
}

// checkDestination takes any stream to exist, but a function must let the service call it.
func checkDestination(c *cloud.Call, destination string) error {
	parsed, err := arn.Parse(destination)
	switch {
	case err != nil:
		return c.Invalid("The destination is not a valid ARN.")
	case parsed.Service == "lambda" && !lambda.Admits(c, destination, "logs.amazonaws.com", "logs."+c.Region+".amazonaws.com"):
		return c.Invalid("Could not execute the lambda function. Make sure you have given CloudWatch Logs permission to execute your function.")
	}
	return nil
}

// putSubscriptionFilter only keeps the filter: no event is delivered.
func putSubscriptionFilter(c *cloud.Call, in *logs.PutSubscriptionFilterInput) (*logs.PutSubscriptionFilterOutput, error) {
	g, err := findGroup(c, in.LogGroupName, nil)
	if err := cmp.Or(c.Pattern("filterName", in.FilterName, `[^:*]{1,512}`), c.Length("filterPattern", in.FilterPattern, 0, 1024),
		cloud.Enum(c, "distribution", in.Distribution), err, checkDestination(c, *in.DestinationArn)); err != nil {
		return nil, err
	}
	filter := cloud.Recast[types.SubscriptionFilter](in)
	filter.CreationTime, filter.Distribution = new(c.Now.UnixMilli()), cmp.Or(in.Distribution, types.DistributionByLogStream)
	switch at := g.subscriptionAt(*in.FilterName); {
	case at >= 0:
		g.Subscriptions[at] = *filter
	case len(g.Subscriptions) >= maxSubscriptions:
		return nil, &types.LimitExceededException{Message: cloud.Message("Resource limit exceeded.")}
	default:
		g.Subscriptions = append(g.Subscriptions, *filter)
	}
	return nil, nil
}

func describeSubscriptionFilters(c *cloud.Call, g *logGroup, in *logs.DescribeSubscriptionFiltersInput) (*logs.DescribeSubscriptionFiltersOutput, error) {
	found := slices.DeleteFunc(slices.Clone(g.Subscriptions), func(f types.SubscriptionFilter) bool {
		return !strings.HasPrefix(*f.FilterName, aws.ToString(in.FilterNamePrefix))
	})
	found, next, err := cloud.Page(c, cloud.Paging{Default: 50, Max: 50}, found,
		func(f types.SubscriptionFilter) string { return *f.FilterName }, in.NextToken, in.Limit)
	return &logs.DescribeSubscriptionFiltersOutput{SubscriptionFilters: found, NextToken: next}, err
}

func deleteSubscriptionFilter(_ *cloud.Call, g *logGroup, in *logs.DeleteSubscriptionFilterInput) (*logs.DeleteSubscriptionFilterOutput, error) {
	at := g.subscriptionAt(*in.FilterName)
	if at < 0 {
		return nil, missing("subscription filter")
	}
	g.Subscriptions = slices.Delete(g.Subscriptions, at, at+1)
	return nil, nil
}
