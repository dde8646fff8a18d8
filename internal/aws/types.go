package aws

import (
	"slices"

	"berth/internal/aws/native"
	"berth/internal/aws/services/appautoscaling"
	"berth/internal/aws/services/autoscaling"
	"berth/internal/aws/services/cloudwatch"
	"berth/internal/aws/services/ec2"
	"berth/internal/aws/services/ecr"
	"berth/internal/aws/services/ecs"
	"berth/internal/aws/services/elb"
	"berth/internal/aws/services/elbv2"
	"berth/internal/aws/services/iam"
	"berth/internal/aws/services/lambda"
	"berth/internal/aws/services/logs"
	"berth/internal/aws/services/ssm"
	"berth/internal/aws/services/sts"
)

// NativeTypes lists every resource and data source that berth implements itself.
func NativeTypes() []native.Type {
	return slices.Concat(
		appautoscaling.Types(),
		autoscaling.Types(),
		cloudwatch.Types(),
		ecr.Types(),
		ecs.Types(),
		ec2.Types(),
		elb.Types(),
		elbv2.Types(),
		iam.Types(),
		lambda.Types(),
		logs.Types(),
		ssm.Types(),
		sts.Types(),
	)
}
