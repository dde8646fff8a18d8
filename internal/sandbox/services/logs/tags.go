package logs

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"berth/internal/sandbox/cloud"
)

var taggedGroup = cloud.By("ResourceArn", groupAt)

// groupAt wants the ARN without the ":*" that DescribeLogGroups gives.
func groupAt(c *cloud.Call, resource *string) (*logGroup, error) {
	if !arn.IsARN(*resource) || strings.HasSuffix(*resource, "*") {
		return nil, c.Error("ValidationException", "Invalid resourceArn")
	}
	return findGroup(c, nil, resource)
}

func listTagsForResource(_ *cloud.Call, g *logGroup, _ *logs.ListTagsForResourceInput) (*logs.ListTagsForResourceOutput, error) {
	return &logs.ListTagsForResourceOutput{Tags: g.Tags.With(nil)}, nil
}

func tagResource(c *cloud.Call, in *logs.TagResourceInput) (*logs.TagResourceOutput, error) {
	g, err := groupAt(c, in.ResourceArn)
	if err := cmp.Or(c.Count("tags", len(in.Tags), 1, cloud.MaxTags), err); err != nil {
		return nil, err
	}
	g.Tags, err = g.Tags.Add(in.Tags, &types.TooManyTagsException{Message: cloud.Message("A resource can have no more than %d tags.", cloud.MaxTags)})
	return nil, err
}

// AWS providers before version 5 tag a group by its name.

func listTagsLogGroup(_ *cloud.Call, g *logGroup, _ *logs.ListTagsLogGroupInput) (*logs.ListTagsLogGroupOutput, error) {
	return &logs.ListTagsLogGroupOutput{Tags: g.Tags.With(nil)}, nil
}

func tagLogGroup(c *cloud.Call, in *logs.TagLogGroupInput) (*logs.TagLogGroupOutput, error) {
	_, err := tagResource(c, &logs.TagResourceInput{ResourceArn: new(c.ARN("logs", "log-group:"+*in.LogGroupName)), Tags: in.Tags})
	return nil, err
}

func untagLogGroup(_ *cloud.Call, g *logGroup, in *logs.UntagLogGroupInput) (*logs.UntagLogGroupOutput, error) {
	g.Tags.Remove(in.Tags...)
	return nil, nil
}
