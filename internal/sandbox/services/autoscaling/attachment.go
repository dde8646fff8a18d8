package autoscaling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/elb"
	"berth/internal/sandbox/services/elbv2"
)

func attachmentOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(attachLoadBalancers, groupName, "LoadBalancerNames"),
		cloud.Write(detachLoadBalancers, groupName, "LoadBalancerNames"),
		cloud.Read(describeLoadBalancers, groupName),
		cloud.Write(attachTargetGroups, groupName, "TargetGroupARNs"),
		cloud.Write(detachTargetGroups, groupName, "TargetGroupARNs"),
		cloud.Read(describeTargetGroups, groupName),
		cloud.Write(attachTrafficSources, groupName, "TrafficSources"),
		cloud.Write(detachTrafficSources, groupName, "TrafficSources"),
		cloud.Read(describeTrafficSources, groupName),
	}
}

func register(c *cloud.Call, m *member, balancers, targetGroups []string) {
	for _, name := range balancers {
		elb.Register(c, name, *m.Instance.InstanceId)
	}
	for _, arn := range targetGroups {
		elbv2.Register(c, arn, elbv2.Target{ID: *m.Instance.InstanceId})
	}
}

func deregister(c *cloud.Call, m *member, balancers, targetGroups []string) {
	for _, name := range balancers {
		elb.Deregister(c, name, *m.Instance.InstanceId)
	}
	for _, arn := range targetGroups {
		elbv2.Deregister(c, arn, elbv2.Target{ID: *m.Instance.InstanceId})
	}
}

func (g *group) attach(c *cloud.Call, balancers, targetGroups []string) error {
	if slices.ContainsFunc(balancers, func(name string) bool { return elb.LoadBalancer(c, name) == nil }) {
		return c.Invalid("Provided Load Balancers may not be valid. Please ensure they exist and try again.")
	}
	for _, arn := range targetGroups {
		if found := elbv2.TargetGroup(c, arn); found == nil {
			return c.Invalid("Provided Target Groups may not be valid. Please ensure they exist and try again.")
		} else if found.TargetType != "instance" {
			return c.Invalid("Provided Target Groups have invalid target type. Please ensure all provided Target Groups have target type of instance.")
		}
	}
	g.LoadBalancerNames, g.TargetGroupARNs = with(g.LoadBalancerNames, balancers...), with(g.TargetGroupARNs, targetGroups...)
	for _, m := range g.Members {
		if m.Instance.LifecycleState == types.LifecycleStateInService {
			register(c, m, balancers, targetGroups)
		}
	}
	return nil
}

func (g *group) detach(c *cloud.Call, balancers, targetGroups []string) error {
	if unknown := without(balancers, g.LoadBalancerNames...); len(unknown) > 0 {
		return c.Invalid("Trying to remove Load Balancers that are not part of the group: %s", strings.Join(unknown, ", "))
	} else if unknown := without(targetGroups, g.TargetGroupARNs...); len(unknown) > 0 {
		return c.Invalid("Trying to remove Target Groups that are not part of the group: %s", strings.Join(unknown, ", "))
	}
	g.LoadBalancerNames, g.TargetGroupARNs = without(g.LoadBalancerNames, balancers...), without(g.TargetGroupARNs, targetGroups...)
	for _, m := range g.Members {
		deregister(c, m, balancers, targetGroups)
	}
	return nil
}

// changeAttachments attaches or detaches, which takes at most ten at a time.
func changeAttachments(c *cloud.Call, name *string, do func(*group, *cloud.Call, []string, []string) error, balancers, targetGroups []string) error {
	if err := c.Count("trafficSources", len(balancers)+len(targetGroups), 1, 10); err != nil {
		return err
	}
	return change(c, name, func(g *group) error { return do(g, c, balancers, targetGroups) })
}

func splitSources(c *cloud.Call, sources []types.TrafficSourceIdentifier) (balancers, targetGroups []string, _ error) {
	for _, source := range sources {
		switch id := aws.ToString(source.Identifier); {
		case strings.Contains(id, ":vpc-lattice:"):
			return nil, nil, c.Lacks("VPC Lattice")
		case strings.HasPrefix(id, "arn:"):
			targetGroups = append(targetGroups, id)
		default:
			balancers = append(balancers, id)
		}
	}
	return balancers, targetGroups, nil
}

func (g *group) sources() (all []types.TrafficSourceIdentifier) {
	for _, name := range g.LoadBalancerNames {
		all = append(all, types.TrafficSourceIdentifier{Identifier: &name, Type: new("elb")})
	}
	for _, arn := range g.TargetGroupARNs {
		all = append(all, types.TrafficSourceIdentifier{Identifier: &arn, Type: new("elbv2")})
	}
	return all
}

func attachLoadBalancers(c *cloud.Call, in *autoscaling.AttachLoadBalancersInput) (*autoscaling.AttachLoadBalancersOutput, error) {
	return nil, changeAttachments(c, in.AutoScalingGroupName, (*group).attach, in.LoadBalancerNames, nil)
}

func detachLoadBalancers(c *cloud.Call, in *autoscaling.DetachLoadBalancersInput) (*autoscaling.DetachLoadBalancersOutput, error) {
	return nil, changeAttachments(c, in.AutoScalingGroupName, (*group).detach, in.LoadBalancerNames, nil)
}

func attachTargetGroups(c *cloud.Call, in *autoscaling.AttachLoadBalancerTargetGroupsInput) (*autoscaling.AttachLoadBalancerTargetGroupsOutput, error) {
	return nil, changeAttachments(c, in.AutoScalingGroupName, (*group).attach, nil, in.TargetGroupARNs)
}

func detachTargetGroups(c *cloud.Call, in *autoscaling.DetachLoadBalancerTargetGroupsInput) (*autoscaling.DetachLoadBalancerTargetGroupsOutput, error) {
	return nil, changeAttachments(c, in.AutoScalingGroupName, (*group).detach, nil, in.TargetGroupARNs)
}

func attachTrafficSources(c *cloud.Call, in *autoscaling.AttachTrafficSourcesInput) (*autoscaling.AttachTrafficSourcesOutput, error) {
	balancers, targetGroups, err := splitSources(c, in.TrafficSources)
	if err != nil {
		return nil, err
	}
	return nil, changeAttachments(c, in.AutoScalingGroupName, (*group).attach, balancers, targetGroups)
}

func detachTrafficSources(c *cloud.Call, in *autoscaling.DetachTrafficSourcesInput) (*autoscaling.DetachTrafficSourcesOutput, error) {
	balancers, targetGroups, err := splitSources(c, in.TrafficSources)
	if err != nil {
		return nil, err
	}
	return nil, changeAttachments(c, in.AutoScalingGroupName, (*group).detach, balancers, targetGroups)
}

func describeTrafficSources(c *cloud.Call, in *autoscaling.DescribeTrafficSourcesInput) (*autoscaling.DescribeTrafficSourcesOutput, error) {
	g, err := findGroup(c, in.AutoScalingGroupName)
	if err != nil {
		return &autoscaling.DescribeTrafficSourcesOutput{}, err
	}
	state := "Added"
	if slices.ContainsFunc(g.Members, func(m *member) bool { return m.Instance.LifecycleState == types.LifecycleStateInService }) {
		state = "InService"
	}
	var all []types.TrafficSourceState
	for _, source := range g.sources() {
		if *cmp.Or(in.TrafficSourceType, source.Type) == *source.Type {
			all = append(all, types.TrafficSourceState{Identifier: source.Identifier, Type: source.Type, State: &state})
		}
	}
	all, next, err := cloud.Page(c, paging, all, func(s types.TrafficSourceState) string { return *s.Identifier }, in.NextToken, in.MaxRecords)
	return &autoscaling.DescribeTrafficSourcesOutput{TrafficSources: all, NextToken: next}, err
}

func describeLoadBalancers(c *cloud.Call, in *autoscaling.DescribeLoadBalancersInput) (*autoscaling.DescribeLoadBalancersOutput, error) {
	found, err := describeTrafficSources(c, &autoscaling.DescribeTrafficSourcesInput{
		AutoScalingGroupName: in.AutoScalingGroupName, TrafficSourceType: new("elb"), NextToken: in.NextToken, MaxRecords: in.MaxRecords,
	})
	out := &autoscaling.DescribeLoadBalancersOutput{NextToken: found.NextToken}
	for _, source := range found.TrafficSources {
		out.LoadBalancers = append(out.LoadBalancers, types.LoadBalancerState{LoadBalancerName: source.Identifier, State: source.State})
	}
	return out, err
}

func describeTargetGroups(c *cloud.Call, in *autoscaling.DescribeLoadBalancerTargetGroupsInput) (*autoscaling.DescribeLoadBalancerTargetGroupsOutput, error) {
	found, err := describeTrafficSources(c, &autoscaling.DescribeTrafficSourcesInput{
		AutoScalingGroupName: in.AutoScalingGroupName, TrafficSourceType: new("elbv2"), NextToken: in.NextToken, MaxRecords: in.MaxRecords,
	})
	out := &autoscaling.DescribeLoadBalancerTargetGroupsOutput{NextToken: found.NextToken}
	for _, source := range found.TrafficSources {
		out.LoadBalancerTargetGroups = append(out.LoadBalancerTargetGroups,
			types.LoadBalancerTargetGroupState{LoadBalancerTargetGroupARN: source.Identifier, State: source.State})
	}
	return out, err
}
