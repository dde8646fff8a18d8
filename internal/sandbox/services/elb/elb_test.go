package elb_test

import (
	"errors"
	"testing"
	"time"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

func errorOf[T any](_ T, err error) error { return err }

func TestBalancer(t *testing.T) {
	clock, ctx, name := new(sandboxtest.Clock), t.Context(), new("web")
	client := elb.NewFromConfig(sandboxtest.Start(t, sandbox.Options{Now: clock.Now}).Config)
	listener := func(protocol string, instancePort int32) []types.Listener {
		return []types.Listener{{Protocol: &protocol, LoadBalancerPort: 80, InstancePort: &instancePort}}
	}
	create := func(listeners []types.Listener, zones ...string) error {
		return errorOf(client.CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{LoadBalancerName: name, Listeners: listeners, AvailabilityZones: zones}))
	}
	instances := []types.Instance{{InstanceId: new("i-0123abcd")}}
	if err := errors.Join(
		create(listener("http", 8080), "us-west-2a"),
		create(listener("HTTP", 8080), "us-west-2a"),
		errorOf(client.RegisterInstancesWithLoadBalancer(ctx, &elb.RegisterInstancesWithLoadBalancerInput{LoadBalancerName: name, Instances: instances})),
	); err != nil {
		t.Fatal(err)
	}

	sandboxtest.WantError(t, create(listener("http", 9090), "us-west-2a"), "DuplicateLoadBalancerName", "different parameters")
	sandboxtest.WantError(t, create(listener("https", 8080), "us-west-2a"), "ValidationError", "SSLCertificateId")
	sandboxtest.WantError(t, create(listener("http", 8080)), "ValidationError", "AvailabilityZones or SubnetIds")
	sandboxtest.WantError(t, errorOf(client.CreateLoadBalancerListeners(ctx,
		&elb.CreateLoadBalancerListenersInput{LoadBalancerName: name, Listeners: listener("tcp", 22)})), "DuplicateListener", "80")
	sandboxtest.WantError(t, errorOf(client.DescribeLoadBalancers(ctx,
		&elb.DescribeLoadBalancersInput{LoadBalancerNames: []string{"web", "other"}})), "LoadBalancerNotFound", "'other'")

	for _, want := range []string{"OutOfService", "InService"} {
		out, err := client.DescribeInstanceHealth(ctx, &elb.DescribeInstanceHealthInput{LoadBalancerName: name})
		if err != nil {
			t.Fatal(err)
		} else if got := *out.InstanceStates[0].State; got != want {
			t.Errorf("the instance is %s, want %s", got, want)
		}
		clock.Advance(time.Second)
	}
}
