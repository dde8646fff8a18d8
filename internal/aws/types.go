package aws

import (
	"slices"

	"berth/internal/aws/appautoscaling"
	"berth/internal/aws/autoscaling"
	"berth/internal/aws/cloudwatch"
	"berth/internal/aws/compute"
	"berth/internal/aws/ec2"
	"berth/internal/aws/ecr"
	"berth/internal/aws/ecs"
	"berth/internal/aws/elb"
	"berth/internal/aws/elbv2"
	"berth/internal/aws/iam"
	"berth/internal/aws/lambda"
	"berth/internal/aws/logs"
	"berth/internal/aws/native"
	"berth/internal/aws/ssm"
	"berth/internal/aws/sts"
)

// NativeTypes lists every resource and data source that berth implements itself.
func NativeTypes() []native.Type {
	return slices.Concat(
		appautoscaling.Types(),
		autoscaling.Types(),
		cloudwatch.Types(),
		compute.Types(),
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
