package logs

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"berth/internal/sandbox/cloud"
)

// taggedGroup wants the ARN without the ":*" that DescribeLogGroups gives.
func taggedGroup(c *cloud.Call, resource *string) (*group, error) {
	if !arn.IsARN(*resource) || strings.HasSuffix(*resource, "*") {
		return nil, c.Error("ValidationException", "Invalid resourceArn")
	}
	return findGroup(c, nil, resource)
}

func listTagsForResource(c *cloud.Call, in *logs.ListTagsForResourceInput) (*logs.ListTagsForResourceOutput, error) {
	g, err := taggedGroup(c, in.ResourceArn)
	if err != nil {
		return nil, err
	}
	return &logs.ListTagsForResourceOutput{Tags: g.Tags.With(nil)}, nil
}

func tagResource(c *cloud.Call, in *logs.TagResourceInput) (*logs.TagResourceOutput, error) {
	g, err := taggedGroup(c, in.ResourceArn)
	if err := cmp.Or(c.Count("tags", len(in.Tags), 1, maxTags), err); err != nil {
		return nil, err
	}
	tags := g.Tags.With(in.Tags)
	if len(tags) > maxTags {
		return nil, &types.TooManyTagsException{Message: cloud.Message("A resource can have no more than %d tags.", maxTags)}
	}
	g.Tags = tags
	return nil, nil
}

func untagResource(c *cloud.Call, in *logs.UntagResourceInput) (*logs.UntagResourceOutput, error) {
	g, err := taggedGroup(c, in.ResourceArn)
	if err == nil {
		g.Tags.Remove(in.TagKeys...)
	}
	return nil, err
}

// AWS providers before version 5 tag a group by its name.

func listTagsLogGroup(c *cloud.Call, in *logs.ListTagsLogGroupInput) (*logs.ListTagsLogGroupOutput, error) {
	g, err := findGroup(c, in.LogGroupName, nil)
	if err != nil {
		return nil, err
	}
	return &logs.ListTagsLogGroupOutput{Tags: g.Tags.With(nil)}, nil
}

func tagLogGroup(c *cloud.Call, in *logs.TagLogGroupInput) (*logs.TagLogGroupOutput, error) {
	_, err := tagResource(c, &logs.TagResourceInput{ResourceArn: new(c.ARN("logs", "log-group:"+*in.LogGroupName)), Tags: in.Tags})
	return nil, err
}

func untagLogGroup(c *cloud.Call, in *logs.UntagLogGroupInput) (*logs.UntagLogGroupOutput, error) {
	_, err := untagResource(c, &logs.UntagResourceInput{ResourceArn: new(c.ARN("logs", "log-group:"+*in.LogGroupName)), TagKeys: in.Tags})
	return nil, err
}
