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
			cloud.Read(cloud.On(taggedAlarm, listTagsForResource), "ResourceARN"),
			cloud.Tag[cloudwatch.TagResourceInput, cloudwatch.TagResourceOutput](taggedAlarm, addTags, "ResourceARN"),
			cloud.Untag[cloudwatch.UntagResourceInput, cloudwatch.UntagResourceOutput](taggedAlarm, "ResourceARN"),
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

var taggedAlarm = cloud.By("ResourceARN", findByARN)

func findByARN(c *cloud.Call, arn *string) (*alarm, error) {
	if name, ok := strings.CutPrefix(*arn, c.ARN("cloudwatch", "alarm:")); ok && store.In(c).Alarms[name] != nil {
		return store.In(c).Alarms[name], nil
	}
	return nil, &types.ResourceNotFoundException{Message: cloud.Message("The resource %s does not exist.", *arn)}
}

func addTags(c *cloud.Call, tags cloud.Tags, more []types.Tag) (cloud.Tags, error) {
	return tags.Add(cloud.TagsOf(more), c.Violation("tags", "have length less than or equal to 50"))
}

func listTagsForResource(_ *cloud.Call, a *alarm, _ *cloudwatch.ListTagsForResourceInput) (*cloudwatch.ListTagsForResourceOutput, error) {
	return &cloudwatch.ListTagsForResourceOutput{Tags: cloud.TagList[types.Tag](a.Tags)}, nil
}
