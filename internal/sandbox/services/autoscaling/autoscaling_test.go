package autoscaling_test

import (
	"encoding/base64"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAGroupHoldsItsClusterAndConfigurationAcrossARestart(t *testing.T) {
	ctx, dir, clock, name := t.Context(), t.TempDir(), &sandboxtest.Clock{}, new("hosts")
	server := sandboxtest.Open(t, dir, sandbox.Options{Now: clock.Now})
	scaling, containers := autoscaling.NewFromConfig(server.Config), ecs.NewFromConfig(server.Config)
	must(containers.CreateCluster(ctx, &ecs.CreateClusterInput{ClusterName: new("main")}))
	script := base64.StdEncoding.EncodeToString([]byte("#!/bin/sh\necho 'ECS_CLUSTER=main' >> /etc/ecs/ecs.config\n# ECS_CLUSTER=old\n"))
	must(scaling.CreateLaunchConfiguration(ctx, &autoscaling.CreateLaunchConfigurationInput{
		LaunchConfigurationName: name, ImageId: new("ami-12345678"), InstanceType: new("t3.micro"), UserData: &script,
	}))
	provider := &ecs.CreateCapacityProviderInput{Name: name, AutoScalingGroupProvider: &ecstypes.AutoScalingGroupProvider{
		AutoScalingGroupArn: name, ManagedTerminationProtection: "ENABLED", ManagedScaling: &ecstypes.ManagedScaling{Status: "ENABLED"},
	}}
	_, err := containers.CreateCapacityProvider(ctx, provider)
	sandboxtest.WantError(t, err, "ClientException", "group ARN is not valid")
	must(scaling.CreateAutoScalingGroup(ctx, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: name, LaunchConfigurationName: name, MinSize: aws.Int32(2), MaxSize: aws.Int32(2), AvailabilityZones: []string{"us-west-2a"},
	}))
	_, err = containers.CreateCapacityProvider(ctx, provider)
	sandboxtest.WantError(t, err, "ClientException", "instance protection from scale in")
	wantInstances := func(n int) {
		t.Helper()
		if got := must(containers.ListContainerInstances(ctx, &ecs.ListContainerInstancesInput{Cluster: new("main")})).ContainerInstanceArns; len(got) != n {
			t.Fatalf("the cluster has %q, want %d", got, n)
		}
	}
	wantInstances(0)

	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	clock.Advance(time.Second)
	server = sandboxtest.Open(t, dir, sandbox.Options{Now: clock.Now})
	scaling, containers = autoscaling.NewFromConfig(server.Config), ecs.NewFromConfig(server.Config)
	wantInstances(2)
	_, err = containers.DeleteCluster(ctx, &ecs.DeleteClusterInput{Cluster: new("main")})
	sandboxtest.WantError(t, err, "ClusterContainsContainerInstancesException", "Container Instances are active")
	_, err = scaling.DeleteLaunchConfiguration(ctx, &autoscaling.DeleteLaunchConfigurationInput{LaunchConfigurationName: name})
	sandboxtest.WantError(t, err, "ResourceInUse", "attached to AutoScalingGroup hosts")
	_, err = scaling.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: name})
	sandboxtest.WantError(t, err, "ResourceInUse", "while there are instances")

	must(scaling.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: name, ForceDelete: new(true)}))
	wantInstances(2)
	clock.Advance(time.Second)
	must(containers.DeleteCluster(ctx, &ecs.DeleteClusterInput{Cluster: new("main")}))
	must(scaling.DeleteLaunchConfiguration(ctx, &autoscaling.DeleteLaunchConfigurationInput{LaunchConfigurationName: name}))
}
