// Package cloudwatch models metric alarms and dashboards. There are no metrics, so an alarm never has enough data.
package cloudwatch

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/schemas"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/smithy-go"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/wire"
)

// Service declares the model.
func Service() cloud.Service {
	return cloud.Service{
		Name: "cloudwatch",
		API: wire.API{
			Protocol: wire.CBOR,
			Schema:   schemas.GraniteServiceVersion20100801,
			Variants: []smithy.Serializable{&types.EvaluationCriteriaMemberPromQLCriteria{}},
		},
		InvalidCode: "ValidationError",
		Operations: []cloud.Operation{
			cloud.Write(putMetricAlarm, "AlarmName"),
			cloud.Read(describeAlarms),
			cloud.Write(deleteAlarms, "AlarmNames"),
			cloud.Write(putDashboard, "DashboardName", "DashboardBody"),
			cloud.Read(getDashboard, "DashboardName"),
			cloud.Write(deleteDashboards, "DashboardNames"),
			cloud.Read(listTagsForResource, "ResourceARN"),
			cloud.Write(tagResource, "ResourceARN", "Tags"),
			cloud.Write(untagResource, "ResourceARN", "TagKeys"),
		},
		Limits: []cloud.Limit{
			{Operations: []string{"DescribeAlarms"}, Burst: 9, PerSecond: 9},
			{Operations: []string{"PutMetricAlarm", "DeleteAlarms"}, Burst: 3, PerSecond: 3, Each: true},
			{Operations: []string{"ListTagsForResource"}, Burst: 10, PerSecond: 10},
		},
	}
}

type alarm struct {
	Alarm types.MetricAlarm
	Tags  cloud.Tags
}

type region struct{ Alarms map[string]*alarm }

var store = cloud.Regional("cloudwatch", func(*cloud.Call) *region { return &region{Alarms: map[string]*alarm{}} })

func findByARN(c *cloud.Call, arn *string) (*alarm, error) {
	if name, ok := strings.CutPrefix(*arn, c.ARN("cloudwatch", "alarm:")); ok && store.In(c).Alarms[name] != nil {
		return store.In(c).Alarms[name], nil
	}
	return nil, &types.ResourceNotFoundException{Message: cloud.Message("The resource %s does not exist.", *arn)}
}

func (a *alarm) tag(c *cloud.Call, list []types.Tag) error {
	tags := a.Tags.With(cloud.TagsOf(list, func(t types.Tag) (key, value *string) { return t.Key, t.Value }))
	err := c.Count("tags", len(tags), 0, 50)
	if err == nil {
		a.Tags = tags
	}
	return err
}

func listTagsForResource(c *cloud.Call, in *cloudwatch.ListTagsForResourceInput) (*cloudwatch.ListTagsForResourceOutput, error) {
	a, err := findByARN(c, in.ResourceARN)
	if err != nil {
		return nil, err
	}
	return &cloudwatch.ListTagsForResourceOutput{Tags: cloud.TagList(a.Tags, func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} })}, nil
}

func tagResource(c *cloud.Call, in *cloudwatch.TagResourceInput) (*cloudwatch.TagResourceOutput, error) {
	a, err := findByARN(c, in.ResourceARN)
	if err == nil {
		err = a.tag(c, in.Tags)
	}
	return nil, err
}

func untagResource(c *cloud.Call, in *cloudwatch.UntagResourceInput) (*cloudwatch.UntagResourceOutput, error) {
	a, err := findByARN(c, in.ResourceARN)
	if err == nil {
		a.Tags.Remove(in.TagKeys...)
	}
	return nil, err
}
