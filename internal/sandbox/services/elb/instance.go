package elb

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"berth/internal/sandbox/cloud"
)

type instance struct {
	CheckedAt time.Time // When its first health checks are done.
	Unhealthy bool
}

// LoadBalancer looks a load balancer up, for reading only, or gives nil.
func LoadBalancer(c *cloud.Call, name string) *types.LoadBalancerDescription {
	if b := store.In(c).ByName[name]; b != nil {
		return new(b.view(c))
	}
	return nil
}

// Register adds an instance, which is in service after cloud.Provisioning. Like SetHealth and
// Deregister, it does nothing if the load balancer is gone, since one can be deleted under a service.
func Register(c *cloud.Call, name, instanceID string) {
	if b := store.In(c).ByName[name]; b != nil && b.Instances[instanceID] == nil {
		b.Instances[instanceID] = &instance{CheckedAt: c.After(cloud.Provisioning)}
	}
}

// SetHealth ends a registered instance's first health checks, with the given result from now on.
func SetHealth(c *cloud.Call, name, instanceID string, healthy bool) {
	if b := store.In(c).ByName[name]; b != nil && b.Instances[instanceID] != nil {
		b.Instances[instanceID] = &instance{CheckedAt: c.Now, Unhealthy: !healthy}
	}
}

// Deregister removes an instance.
func Deregister(c *cloud.Call, name, instanceID string) {
	if b := store.In(c).ByName[name]; b != nil {
		delete(b.Instances, instanceID)
	}
}

func (b *loadBalancer) instances() []types.Instance {
	return cloud.Map(slices.Sorted(maps.Keys(b.Instances)), func(id string) types.Instance { return types.Instance{InstanceId: &id} })
}

var instanceID = regexp.MustCompile(`^i-([0-9a-f]{8}|[0-9a-f]{17})$`)

func invalidInstance(id *string) error {
	return &types.InvalidEndPointException{Message: cloud.Message("Could not find EC2 instance %s.", aws.ToString(id))}
}

// loadBalancerFor takes any well-formed instance id to exist.
func loadBalancerFor(c *cloud.Call, in cloud.Input) (*loadBalancer, error) {
	for _, i := range cloud.Field[[]types.Instance](in, "Instances") {
		if !instanceID.MatchString(aws.ToString(i.InstanceId)) {
			return nil, invalidInstance(i.InstanceId)
		}
	}
	return namedLoadBalancer(c, in)
}

func registerInstances(c *cloud.Call, b *loadBalancer, in *elb.RegisterInstancesWithLoadBalancerInput) (*elb.RegisterInstancesWithLoadBalancerOutput, error) {
	for _, i := range in.Instances {
		Register(c, *in.LoadBalancerName, *i.InstanceId)
	}
	return &elb.RegisterInstancesWithLoadBalancerOutput{Instances: b.instances()}, nil
}

func deregisterInstances(
	_ *cloud.Call, b *loadBalancer, in *elb.DeregisterInstancesFromLoadBalancerInput,
) (*elb.DeregisterInstancesFromLoadBalancerOutput, error) {
	for _, i := range in.Instances {
		delete(b.Instances, *i.InstanceId)
	}
	return &elb.DeregisterInstancesFromLoadBalancerOutput{Instances: b.instances()}, nil
}

func describeInstanceHealth(c *cloud.Call, b *loadBalancer, in *elb.DescribeInstanceHealthInput) (*elb.DescribeInstanceHealthOutput, error) {
	asked, out := in.Instances, &elb.DescribeInstanceHealthOutput{InstanceStates: []types.InstanceState{}}
	if len(asked) == 0 {
		asked = b.instances()
	}
	for _, i := range asked {
		state, reason, description := "InService", "N/A", "N/A"
		switch found := b.Instances[*i.InstanceId]; {
		case found == nil:
			return nil, invalidInstance(i.InstanceId)
		case !c.Reached(found.CheckedAt):
			state, reason, description = "OutOfService", "ELB", "Instance registration is still in progress."
		case found.Unhealthy:
			state, reason = "OutOfService", "Instance"
			description = "Instance has failed at least the UnhealthyThreshold number of health checks consecutively."
		}
		out.InstanceStates = append(out.InstanceStates,
			types.InstanceState{InstanceId: i.InstanceId, State: &state, ReasonCode: &reason, Description: &description})
	}
	return out, nil
}
