package ecs

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/document"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/same"
)

func (s *service) daemon() bool { return s.SchedulingStrategy == types.SchedulingStrategyDaemon }

func (s *service) controller() types.DeploymentControllerType {
	return cmp.Or(cmp.Or(s.DeploymentController, &deploymentController{}).Type, types.DeploymentControllerTypeEcs)
}

// The defaults of the two percentages suit replicas only. For a daemon they stand for ECS's own.
const (
	replicaMaximum, replicaMinimum = 200, 100
	daemonMaximum, daemonMinimum   = 100, 0
)

// createInput is also where an update takes its values from.
func (s *service) createInput() *ecs.CreateServiceInput {
	in := model.ToAPI[ecs.CreateServiceInput](s)
	in.Tags, in.NetworkConfiguration, in.DeploymentConfiguration = model.ToPairs[types.Tag](s.TagsAll), s.Network.api(), s.deploymentConfiguration()
	// ECS refuses its service-linked role by name, and uses it when none is named.
	if !s.Role.Linked() {
		in.Role = new(string(s.Role))
	}
	if s.controller() == types.DeploymentControllerTypeExternal {
		in.LaunchType = "" // Each task set has its own.
	}
	if s.daemon() {
		in.DesiredCount = nil
	}
	if v := s.VolumeConfigurations; v != nil && v.ManagedEBSVolume != nil {
		for i, specification := range v.ManagedEBSVolume.TagSpecifications {
			in.VolumeConfigurations[0].ManagedEBSVolume.TagSpecifications[i].Tags = model.ToPairs[types.Tag](specification.Tags)
		}
	}
	return in
}

func (s *service) deploymentConfiguration() *types.DeploymentConfiguration {
	flat := model.ToAPI[types.DeploymentConfiguration](s)
	all := cmp.Or(model.ToAPI[types.DeploymentConfiguration](s.Rollout), &types.DeploymentConfiguration{})
	all.MaximumPercent, all.MinimumHealthyPercent, all.Alarms, all.DeploymentCircuitBreaker = flat.MaximumPercent,
		flat.MinimumHealthyPercent, flat.Alarms, flat.DeploymentCircuitBreaker
	if s.daemon() && s.MaximumPercent == replicaMaximum {
		all.MaximumPercent = nil
	}
	if s.daemon() && s.MinimumHealthyPercent == replicaMinimum {
		all.MinimumHealthyPercent = nil
	}
	if all.Alarms != nil {
		all.Alarms.AlarmNames = orEmpty(all.Alarms.AlarmNames)
	}
	for i := range all.LifecycleHooks {
		var details any
		if json.Unmarshal([]byte(s.Rollout.LifecycleHooks[i].Details), &details) == nil {
			all.LifecycleHooks[i].HookDetails = document.NewLazyDocument(details)
		}
	}
	return all
}

// orEmpty is for an update, where an empty list clears and a missing one leaves as is.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// updateInput holds only what changes, so that it overwrites nothing that a scaler or a pipeline has set since the plan.
func (s *service) updateInput(c *native.Call, old *service) (in *ecs.UpdateServiceInput, needed bool) {
	all, in := s.createInput(), &ecs.UpdateServiceInput{Cluster: new(string(s.Cluster)), Service: &s.ID}
	send := func(set func(), names ...string) {
		if c.Changed(names...) {
			set()
			needed = true
		}
	}
	send(func() { in.TaskDefinition = all.TaskDefinition }, "task_definition")
	send(func() { in.DesiredCount = all.DesiredCount }, "desired_count")
	send(func() { in.PlatformVersion = all.PlatformVersion }, "platform_version")
	send(func() { in.AvailabilityZoneRebalancing = all.AvailabilityZoneRebalancing }, "availability_zone_rebalancing")
	send(func() { in.PropagateTags = cmp.Or(s.PropagateTags, types.PropagateTagsNone) }, "propagate_tags")
	send(func() { in.EnableECSManagedTags = &s.EnableECSManagedTags }, "enable_ecs_managed_tags")
	send(func() { in.EnableExecuteCommand = &s.EnableExecuteCommand }, "enable_execute_command")
	send(func() { in.HealthCheckGracePeriodSeconds = &s.GracePeriod }, "health_check_grace_period_seconds")
	send(func() { in.PlacementStrategy = orEmpty(all.PlacementStrategy) }, "ordered_placement_strategy")
	send(func() { in.PlacementConstraints = orEmpty(all.PlacementConstraints) }, "placement_constraints")
	send(func() { in.LoadBalancers = orEmpty(all.LoadBalancers) }, "load_balancer")
	send(func() { in.ServiceRegistries = orEmpty(all.ServiceRegistries) }, "service_registries")
	send(func() { in.VolumeConfigurations = orEmpty(all.VolumeConfigurations) }, "volume_configuration")
	send(func() { in.VpcLatticeConfigurations = orEmpty(all.VpcLatticeConfigurations) }, "vpc_lattice_configurations")
	send(func() { in.DeploymentController = &types.DeploymentController{Type: s.controller()} }, "deployment_controller")
	send(func() {
		in.NetworkConfiguration = cmp.Or(all.NetworkConfiguration, &types.NetworkConfiguration{})
	}, "network_configuration")
	send(func() {
		in.ServiceConnectConfiguration = cmp.Or(all.ServiceConnectConfiguration, &types.ServiceConnectConfiguration{})
	}, "service_connect_configuration")
	send(func() {
		// ECS takes a new strategy only together with a new deployment.
		in.CapacityProviderStrategy, in.ForceNewDeployment = orEmpty(all.CapacityProviderStrategy), s.controller() == types.DeploymentControllerTypeEcs
		if old.LaunchType != "" {
			c.Note(noteLaunchType, string(old.LaunchType))
		}
	}, "capacity_provider_strategy")
	send(func() {
		in.DeploymentConfiguration = clearRemoved(all.DeploymentConfiguration, old.deploymentConfiguration())
	},
		"deployment_maximum_percent", "deployment_minimum_healthy_percent", "alarms", "deployment_circuit_breaker", "deployment_configuration")

	if s.ForceNewDeployment && (needed || c.Changed("force_new_deployment", "triggers")) {
		in.ForceNewDeployment, needed = true, true
	}
	// The family may have gained a revision since the plan. If it has not, naming it again changes nothing.
	if written := TaskRef(c.Written("task_definition")); needed && written.Bare() && s.controller() == types.DeploymentControllerTypeEcs {
		in.TaskDefinition = new(string(written))
	}
	return in, needed
}

// clearRemoved switches off what the old configuration had and the new one lacks.
func clearRemoved(now, old *types.DeploymentConfiguration) *types.DeploymentConfiguration {
	if now.Alarms == nil && old.Alarms != nil {
		now.Alarms = &types.DeploymentAlarms{AlarmNames: []string{}}
	}
	if now.DeploymentCircuitBreaker == nil && old.DeploymentCircuitBreaker != nil {
		now.DeploymentCircuitBreaker = &types.DeploymentCircuitBreaker{}
	}
	if len(old.LifecycleHooks) > 0 {
		now.LifecycleHooks = orEmpty(now.LifecycleHooks)
	}
	// These are computed, and so outlive in the plan the strategy that they belong to.
	if old.Strategy == types.DeploymentStrategyCanary && now.Strategy != old.Strategy {
		now.CanaryConfiguration = nil
	}
	if old.Strategy == types.DeploymentStrategyLinear && now.Strategy != old.Strategy {
		now.LinearConfiguration = nil
	}
	return now
}

// fill takes over what ECS reports, but for the tags. A task definition comes out as an ARN if it was one.
func (s *service) fill(found *types.Service) {
	before := *s
	model.FromAPI(s, found)
	model.FromAPI(s, found.DeploymentConfiguration)
	s.ID, s.Network = s.ARN, networkOf(found.NetworkConfiguration)
	s.Cluster = cmp.Or(s.Cluster, same.Name(same.Name(aws.ToString(found.ClusterArn)).Short()))
	s.SchedulingStrategy = cmp.Or(s.SchedulingStrategy, types.SchedulingStrategyReplica)
	if !same.IsARN(string(before.TaskDefinition)) {
		s.TaskDefinition = s.TaskDefinition.Short()
	}
	// A role cannot be taken away, so an answer without one changes nothing.
	if arn := aws.ToString(found.RoleArn); arn != "" {
		s.Role = ServiceRole(arn)
		if !same.IsARN(string(before.Role)) {
			s.Role = roleByName(arn)
		}
	}
	if s.controller() == types.DeploymentControllerTypeExternal {
		s.LaunchType = cmp.Or(s.LaunchType, before.LaunchType)
	}
	if s.daemon() {
		s.DesiredCount = before.DesiredCount // ECS's number follows the cluster's instances.
	}
	for i, strategy := range s.PlacementStrategy {
		if strategy.Type == types.PlacementStrategyTypeBinpack {
			s.PlacementStrategy[i].Field = placementField(strings.ToLower(string(strategy.Field)))
		}
	}
	if s.Rollout != nil {
		fillHooks(s.Rollout.LifecycleHooks, found.DeploymentConfiguration)
	}
	if primary := Primary(found); primary != nil {
		s.fillFromDeployment(primary)
	}
	if before.Connect != nil && !before.Connect.Enabled && (s.Connect == nil || !s.Connect.Enabled) {
		s.Connect = before.Connect // ECS keeps none of the settings while it is off.
	} else if before.Connect != nil && s.Connect != nil {
		s.Connect.Namespace = respellNamespace(before.Connect.Namespace, s.Connect.Namespace)
	}
}

// fillFromDeployment reads the settings that ECS shows only on a deployment.
func (s *service) fillFromDeployment(primary *types.Deployment) {
	s.Connect = model.NewFromAPI[connect](primary.ServiceConnectConfiguration)
	s.Lattice = model.FromAPIList[lattice](primary.VpcLatticeConfigurations)
	s.VolumeConfigurations = nil
	for _, v := range primary.VolumeConfigurations {
		s.VolumeConfigurations = model.NewFromAPI[serviceVolume](&v)
		for i, specification := range cmp.Or(v.ManagedEBSVolume, &types.ServiceManagedEBSVolumeConfiguration{}).TagSpecifications {
			s.VolumeConfigurations.ManagedEBSVolume.TagSpecifications[i].Tags = model.FromPairs(specification.Tags)
		}
	}
}

func fillHooks(hooks []lifecycleHook, found *types.DeploymentConfiguration) {
	for i, hook := range found.LifecycleHooks {
		var details any
		if hook.HookDetails == nil {
			continue
		}
		if text, err := hook.HookDetails.MarshalSmithyDocument(); err == nil && json.Unmarshal(text, &details) == nil {
			text, _ = json.Marshal(details) // With sorted keys. What was just decoded encodes.
			hooks[i].Details = same.JSON(text)
		}
	}
}

func (n *network) api() *types.NetworkConfiguration {
	if n == nil {
		return nil
	}
	vpc := model.ToAPI[types.AwsVpcConfiguration](n)
	vpc.Subnets, vpc.SecurityGroups, vpc.AssignPublicIp = orEmpty(vpc.Subnets), orEmpty(vpc.SecurityGroups), types.AssignPublicIpDisabled
	if n.AssignPublicIP {
		vpc.AssignPublicIp = types.AssignPublicIpEnabled
	}
	return &types.NetworkConfiguration{AwsvpcConfiguration: vpc}
}

func networkOf(found *types.NetworkConfiguration) *network {
	if found == nil || found.AwsvpcConfiguration == nil {
		return nil
	}
	n := model.NewFromAPI[network](found.AwsvpcConfiguration)
	n.AssignPublicIP = found.AwsvpcConfiguration.AssignPublicIp == types.AssignPublicIpEnabled
	return n
}
