package sandbox

import (
	"berth/internal/sandbox/appautoscaling"
	"berth/internal/sandbox/autoscaling"
	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/cloudwatch"
	"berth/internal/sandbox/ec2"
	"berth/internal/sandbox/ecr"
	"berth/internal/sandbox/ecs"
	"berth/internal/sandbox/elb"
	"berth/internal/sandbox/elbv2"
	"berth/internal/sandbox/iam"
	"berth/internal/sandbox/kms"
	"berth/internal/sandbox/lambda"
	"berth/internal/sandbox/logs"
	"berth/internal/sandbox/ssm"
	"berth/internal/sandbox/sts"
)

// Services lists the models that a sandbox serves.
func Services() []cloud.Service {
	return []cloud.Service{
		appautoscaling.Service(),
		autoscaling.Service(),
		cloudwatch.Service(),
		ec2.Service(),
		ecr.Service(),
		ecs.Service(),
		elb.Service(),
		elbv2.Service(),
		iam.Service(),
		kms.Service(),
		lambda.Service(),
		logs.Service(),
		ssm.Service(),
		sts.Service(),
	}
}
