// Package sdk gives a call the SDK's client for each service, one for each session and region.
//
// Once a client's type reaches an interface or a type parameter, the linker keeps all of its operations,
// which doubles the binary. So clients are kept as bare pointers, and only this package converts them.
package sdk

import (
	"unsafe"

	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"berth/internal/aws/native"
	"berth/internal/aws/session"
)

type key struct{ service, region string }

// shared builds a service's client once. The names are those of the provider's endpoints block.
func shared(c *native.Call, build func(aws.Config) unsafe.Pointer, names ...string) unsafe.Pointer {
	return session.Shared(c.Session, key{names[0], c.Region}, func() unsafe.Pointer { return build(c.Session.Config(names, c.Region)) })
}

// AppAutoScaling is the client for Application Auto Scaling.
func AppAutoScaling(c *native.Call) *scaling.Client {
	return (*scaling.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(scaling.NewFromConfig(cfg)) }, "appautoscaling", "applicationautoscaling"))
}

// AutoScaling is the client for EC2 Auto Scaling.
func AutoScaling(c *native.Call) *autoscaling.Client {
	return (*autoscaling.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(autoscaling.NewFromConfig(cfg)) }, "autoscaling"))
}

// CloudWatch is the client for CloudWatch.
func CloudWatch(c *native.Call) *cloudwatch.Client {
	return (*cloudwatch.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(cloudwatch.NewFromConfig(cfg)) }, "cloudwatch"))
}

// EC2 is the client for EC2.
func EC2(c *native.Call) *ec2.Client {
	return (*ec2.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(ec2.NewFromConfig(cfg)) }, "ec2"))
}

// ECR is the client for ECR.
func ECR(c *native.Call) *ecr.Client {
	return (*ecr.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(ecr.NewFromConfig(cfg)) }, "ecr"))
}

// ECS is the client for ECS.
func ECS(c *native.Call) *ecs.Client {
	return (*ecs.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(ecs.NewFromConfig(cfg)) }, "ecs"))
}

// ELB is the client for Classic load balancers.
func ELB(c *native.Call) *elb.Client {
	return (*elb.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(elb.NewFromConfig(cfg)) }, "elb", "elasticloadbalancing"))
}

// ELBv2 is the client for all other load balancers.
func ELBv2(c *native.Call) *elbv2.Client {
	return (*elbv2.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(elbv2.NewFromConfig(cfg)) }, "elbv2", "elasticloadbalancingv2"))
}

// IAM is the client for IAM.
func IAM(c *native.Call) *iam.Client {
	return (*iam.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(iam.NewFromConfig(cfg)) }, "iam"))
}

// Lambda is the client for Lambda.
func Lambda(c *native.Call) *lambda.Client {
	return (*lambda.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(lambda.NewFromConfig(cfg)) }, "lambda"))
}

// Logs is the client for CloudWatch Logs.
func Logs(c *native.Call) *logs.Client {
	return (*logs.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(logs.NewFromConfig(cfg)) }, "logs", "cloudwatchlog", "cloudwatchlogs"))
}

// SSM is the client for Systems Manager.
func SSM(c *native.Call) *ssm.Client {
	return (*ssm.Client)(shared(c, func(cfg aws.Config) unsafe.Pointer { return unsafe.Pointer(ssm.NewFromConfig(cfg)) }, "ssm"))
}
