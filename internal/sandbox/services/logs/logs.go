// Package logs models CloudWatch Logs: groups, streams, events and subscription filters.
package logs

import (
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/schemas"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/wire"
)

// Service declares the model.
func Service() cloud.Service {
	return cloud.Service{
		Name:        "logs",
		API:         wire.API{Protocol: wire.JSON, Schema: schemas.Logs_20140328},
		InvalidCode: "InvalidParameterException",
		Operations: []cloud.Operation{
			cloud.Op(createLogGroup, "LogGroupName"),
			cloud.Op(describeLogGroups),
			cloud.Op(deleteLogGroup, "LogGroupName"),
			cloud.Op(putRetentionPolicy, "LogGroupName", "RetentionInDays"),
			cloud.Op(deleteRetentionPolicy, "LogGroupName"),
			cloud.Op(associateKmsKey, "KmsKeyId"),
			cloud.Op(disassociateKmsKey),
			cloud.Op(putLogGroupDeletionProtection, "LogGroupIdentifier", "DeletionProtectionEnabled"),
			cloud.Op(listTagsForResource, "ResourceArn"),
			cloud.Op(tagResource, "ResourceArn", "Tags"),
			cloud.Op(untagResource, "ResourceArn", "TagKeys"),
			cloud.Op(listTagsLogGroup, "LogGroupName"),
			cloud.Op(tagLogGroup, "LogGroupName", "Tags"),
			cloud.Op(untagLogGroup, "LogGroupName", "Tags"),
			cloud.Op(createLogStream, "LogGroupName", "LogStreamName"),
			cloud.Op(describeLogStreams),
			cloud.Op(deleteLogStream, "LogGroupName", "LogStreamName"),
			cloud.Op(putLogEvents, "LogGroupName", "LogStreamName", "LogEvents"),
			cloud.Op(getLogEvents, "LogStreamName"),
			cloud.Op(filterLogEvents),
			cloud.Op(putSubscriptionFilter, "LogGroupName", "FilterName", "FilterPattern", "DestinationArn"),
			cloud.Op(describeSubscriptionFilters, "LogGroupName"),
			cloud.Op(deleteSubscriptionFilter, "LogGroupName", "FilterName"),
		},
		Limits: []cloud.Limit{
			{Operations: []string{"CreateLogGroup", "DeleteLogGroup", "DescribeLogGroups"}, Burst: 10, PerSecond: 10, Each: true},
			{Operations: []string{"DescribeLogStreams", "GetLogEvents", "FilterLogEvents"}, Burst: 25, PerSecond: 25, Each: true},
			{Operations: []string{"CreateLogStream"}, Burst: 50, PerSecond: 50},
		},
	}
}

type region struct {
	Groups map[string]*group
	// Events counts all events so far, which gives each its id.
	Events int64
}

var store = cloud.Regional("logs", func(*cloud.Call) *region { return &region{Groups: map[string]*group{}} })

func missing(kind string) error {
	return &types.ResourceNotFoundException{Message: cloud.Message("The specified %s does not exist.", kind)}
}

func exists(kind string) error {
	return &types.ResourceAlreadyExistsException{Message: cloud.Message("The specified %s already exists", kind)}
}
