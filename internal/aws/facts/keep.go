package facts

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/attr"
	"berth/internal/aws/catalog"
	"berth/internal/aws/link"
	"berth/internal/aws/services/appautoscaling"
	"berth/internal/aws/services/ecs"
	"berth/internal/aws/services/elbv2"
	"berth/internal/aws/spell"
	"berth/internal/provider/relate"
)

// These are the movable arguments that this package decides about: AWS or a pipeline moves them on purpose.
var (
	desiredCount                 = movable("aws_ecs_service", "desired_count")
	revision                     = movable("aws_ecs_service", "task_definition")
	images                       = movable("aws_ecs_task_definition", "container_definitions")
	clusterList                  = movable("aws_ecs_cluster_capacity_providers", "capacity_providers")
	minCapacity, maxCapacity     = movable("aws_appautoscaling_target", "min_capacity"), movable("aws_appautoscaling_target", "max_capacity")
	minSize, maxSize             = movable("aws_autoscaling_group", "min_size"), movable("aws_autoscaling_group", "max_size")
	desiredCapacity              = movable("aws_autoscaling_group", "desired_capacity")
	listenerForward, ruleForward = movable("aws_lb_listener", "default_action"), movable("aws_lb_listener_rule", "action")
)

// movable finds a declared argument. Asking for another stops the program as it starts.
func movable(typeName, argument string) relate.Movable {
	all := catalog.Of(typeName).Traits.Movable
	return all[slices.IndexFunc(all, func(m relate.Movable) bool { return m.Argument == argument })]
}

// keepLiveValues finds the values that something has moved on purpose. Any other drift is left for the plan to correct.
func keepLiveValues(before, after *relate.World, advisor relate.Advisor) {
	d := draft{before, after, advisor}
	d.keepReleases()
	d.keepTaskSettings()
	d.keepTraffic()
	d.keepCounts()
	d.keepScheduledLimits()
	d.keepGroupSizes()
	d.keepAttachedProviders()
}

// planned lists the objects of some types that exist, and that the configuration still has.
func (d draft) planned(types ...string) objects {
	return slices.DeleteFunc(d.before.OfType(types...), func(o *relate.Object) bool { return attr.Config(o).Null() })
}

// drifted reports whether the live value of an argument may differ from the configured one, in a way that the plan would undo.
func drifted(o *relate.Object, m relate.Movable) bool {
	return !o.Ignores(m.Argument) && !maps.Equal(m.Parts(m.Of(o.Config)), m.Parts(m.Of(o.Before)))
}

// keep applies the rule to one argument, given its live value. remark tells the user, and is shown if anything stays.
func (d draft) keep(o *relate.Object, m relate.Movable, live cty.Value, remark string) {
	written, keep := m.Of(o.Config), relate.Movement{Last: m.Last(o), Live: live}
	switch {
	case o.Ignores(m.Argument):
	case !written.IsWhollyKnown():
		if !maps.Equal(keep.Last, m.Parts(live)) { // Only the apply can tell whether it was edited.
			d.Keep(o, m.Argument, keep)
		}
	case len(m.Kept(written, keep)) > 0:
		d.Keep(o, m.Argument, keep)
		if remark != "" {
			d.Kept(o, remark)
		}
	}
}

func (d draft) keepNumber(o *relate.Object, m relate.Movable, live int64, mover string) {
	d.keep(o, m, cty.NumberIntVal(live), fmt.Sprintf("%s stays at %d, because %s and it was not edited.", m.Argument, live, mover))
}

func number(v attr.Value, name string) int64 {
	n, _ := v.Get(name).Int()
	return n
}

// keepCounts keeps the running count of a service that has a scaling target, in this configuration or elsewhere.
func (d draft) keepCounts() {
	for _, service := range d.planned(link.Services...) {
		running, written := number(attr.Of(service), "desired_count"), attr.Config(service).Get("desired_count")
		if !drifted(service, desiredCount) || written.Null() && running == 0 || !d.staysScaled(service) {
			continue
		}
		d.keep(service, desiredCount, cty.NumberIntVal(running),
			fmt.Sprintf("It is autoscaled and desired_count was not edited, so it keeps its %d tasks.", running))
	}
}

func (d draft) staysScaled(service *relate.Object) bool {
	targets, next := d.before.Users(service, link.TargetService), d.after.At(service.Addr)
	switch {
	case next == nil:
		return false
	case len(targets) == 0:
		unedited := len(desiredCount.Kept(desiredCount.Of(service.Config),
			relate.Movement{Last: desiredCount.Last(service), Live: desiredCount.Of(service.Before)})) > 0
		if !unedited || attr.Of(service).Get("scheduling_strategy").Text() == "DAEMON" {
			return false
		}
		found := service.Fetch("aws_appautoscaling_target", "ecs/"+spell.ServiceID(service)+"/ecs:service:DesiredCount@"+spell.Region(service))
		return found.IsKnown() && !found.IsNull()
	case spell.ServiceID(next) == "": // While its cluster is not known, a target that remains is taken to be its own.
		return slices.ContainsFunc(targets, func(target *relate.Object) bool { return target.Action != relate.Delete })
	}
	return len(d.after.Users(next, link.TargetService)) > 0
}

// keepScheduledLimits keeps each limit of a scaling target that a scheduled action sets.
func (d draft) keepScheduledLimits() {
	for _, target := range d.planned("aws_appautoscaling_target") {
		if !drifted(target, minCapacity) && !drifted(target, maxCapacity) {
			continue
		}
		scheduled := appautoscaling.ScheduledLimits(target.Private)
		for _, action := range d.before.Users(target, link.ScalableTarget) {
			for _, name := range []string{minCapacity.Argument, maxCapacity.Argument} {
				if attr.Of(action).Get("scalable_target_action", name).Text() != "" {
					scheduled = append(scheduled, name)
				}
			}
		}
		if d.losesItsActions(target) {
			continue
		}
		d.keepRange(target, minCapacity, maxCapacity, scheduled)
	}
}

// losesItsActions reports whether the plan deletes every scheduled action that the configuration had for a target.
func (d draft) losesItsActions(target *relate.Object) bool {
	actions := slices.DeleteFunc(d.before.Users(target, link.ScalableTarget),
		func(o *relate.Object) bool { return o.Type != "aws_appautoscaling_scheduled_action" })
	return len(actions) > 0 && !slices.ContainsFunc(actions, func(o *relate.Object) bool { return o.Action != relate.Delete })
}

// keepRange keeps those of two limits that are scheduled, and gives the range that results. A kept limit gives way to one that is not.
func (d draft) keepRange(o *relate.Object, lower, upper relate.Movable, scheduled []string) (least, most int64) {
	resolve := func(m relate.Movable) (value int64, kept bool) {
		live := relate.Movement{Last: m.Last(o), Live: m.Of(o.Before)}
		configured, known := attr.Config(o).Get(m.Argument).Int()
		if !known || o.Ignores(m.Argument) || slices.Contains(scheduled, m.Argument) && len(m.Kept(m.Of(o.Config), live)) > 0 {
			return number(attr.Of(o), m.Argument), slices.Contains(scheduled, m.Argument)
		}
		return configured, false
	}
	least, keepsLeast := resolve(lower)
	most, keepsMost := resolve(upper)
	if keepsLeast {
		least = min(least, most)
		d.keepNumber(o, lower, least, "a scheduled action sets it")
	}
	if keepsMost {
		most = max(least, most)
		d.keepNumber(o, upper, most, "a scheduled action sets it")
	}
	return least, most
}

// keepGroupSizes keeps what a capacity provider, a policy or a schedule has made of an Auto Scaling group's size.
func (d draft) keepGroupSizes() {
	for _, group := range d.planned(link.AutoScalingGroups...) {
		var moved []string
		for _, schedule := range d.before.Users(group, link.ScheduleGroup) {
			for _, name := range []string{minSize.Argument, maxSize.Argument, desiredCapacity.Argument} {
				if size, set := attr.Of(schedule).Get(name).Int(); set && size >= 0 && schedule.Action != relate.Delete {
					moved = append(moved, name)
				}
			}
		}
		least, most := d.keepRange(group, minSize, maxSize, moved)
		scalers := slices.DeleteFunc(d.before.Users(group, link.ProviderGroup), func(provider *relate.Object) bool {
			return attr.Of(provider).Get("auto_scaling_group_provider", "managed_scaling", "status").Text() != "ENABLED"
		})
		scalers = append(scalers, d.before.Users(group, link.ScalingPolicyGroup)...)
		if len(moved) > 0 || slices.ContainsFunc(scalers, func(o *relate.Object) bool { return o.Action != relate.Delete }) {
			size := min(max(number(attr.Of(group), desiredCapacity.Argument), least), most)
			d.keepNumber(group, desiredCapacity, size, "the group is autoscaled")
		}
	}
}

// keepAttachedProviders keeps the providers of managed instances on a cluster's list. ECS puts each there when it is created.
func (d draft) keepAttachedProviders() {
	for _, association := range d.planned(link.AssociationCluster.From...) {
		if !drifted(association, clusterList) {
			continue
		}
		var attached []cty.Value
		var names []string
		written := clusterList.Parts(clusterList.Of(association.Config))
		for _, name := range slices.Sorted(maps.Keys(clusterList.Parts(clusterList.Of(association.Before)))) {
			if written[name] == "" && d.attachesItself(association, name) {
				attached, names = append(attached, cty.StringVal(name)), append(names, name)
			}
		}
		if len(attached) > 0 {
			d.keep(association, clusterList, cty.SetVal(attached),
				strings.Join(names, ", ")+" stays on the list, because ECS attached it to the cluster itself.")
		}
	}
}

func (d draft) attachesItself(association *relate.Object, name string) bool {
	if strings.HasPrefix(name, "FARGATE") {
		return false
	}
	for _, provider := range link.Follow(d.before, objects{association}, link.AssociationProvider) {
		if attr.Of(provider).Get("name").Text() == name {
			return staying(provider) && len(attr.Of(provider).All("managed_instances_provider")) > 0
		}
	}
	found := attr.Value{Value: association.Fetch("aws_ecs_capacity_provider", name+"@"+spell.Region(association))}
	return !found.Unknown() && len(found.All("managed_instances_provider")) > 0
}

func controllerOf(service attr.Value) string {
	return service.Get("deployment_controller", "type").Text()
}

// deployedElsewhere reports whether a service's deployments are not ECS's own, and stay so.
func deployedElsewhere(service *relate.Object) bool {
	controller := controllerOf(attr.Value{Value: service.Before})
	return (controller == "CODE_DEPLOY" || controller == "EXTERNAL") && controllerOf(attr.Config(service)) == controller
}

// keepTaskSettings keeps what a service's tasks were given by another controller's deployment, or by ECS's rollback.
func (d draft) keepTaskSettings() {
	for _, service := range d.planned(link.Services...) {
		history := d.historyOf(service)
		reverted := history.Reverted != "" && !history.Unproven && !d.Options().ResetImages && d.releaseOf(service).wasOwn(history.Reverted)
		if going(service) {
			continue
		}
		for _, m := range ecs.TaskSettings {
			// An omitted block has nothing to keep, and the provider works out what it means.
			if len(attr.Config(service).All(m.Argument)) == 0 || !drifted(service, m) {
				continue
			}
			live := m.Of(service.Before)
			switch {
			case deployedElsewhere(service):
				d.keep(service, m, live, m.Argument+" stays as the last deployment set it, because it was not edited.")
			case reverted:
				d.keep(service, m, live, fmt.Sprintf("%s stays as it is, because %s failed and ECS went back. -keep-images=false tries it again.",
					m.Argument, history.Reverted))
			case m.Argument == link.ServiceTargetGroup.Argument && swapsTargetGroups(service):
				d.keep(service, m, live, "Its two target groups stay swapped, as the last blue/green deployment left them.")
			}
		}
	}
}

// targetGroupsOf lists, sorted, a service's target groups with their blue/green alternates.
func targetGroupsOf(service attr.Value) (arns []string) {
	for _, group := range slices.Concat(service.All("load_balancer", "target_group_arn"),
		service.All("load_balancer", "advanced_configuration", "alternate_target_group_arn")) {
		if group.Text() != "" {
			arns = append(arns, group.Text())
		}
	}
	slices.Sort(arns)
	return arns
}

func isBlueGreen(service attr.Value) bool {
	return len(service.All("load_balancer", "advanced_configuration")) > 0
}

func swapsTargetGroups(service *relate.Object) bool {
	live, written := attr.Of(service), attr.Config(service)
	return isBlueGreen(live) && slices.Equal(targetGroupsOf(live), targetGroupsOf(written)) &&
		live.Get("load_balancer", "target_group_arn").Text() != written.Get("load_balancer", "target_group_arn").Text()
}

// keepTraffic keeps a listener or rule forwarding where a blue/green deployment has left it.
func (d draft) keepTraffic() {
	for _, o := range d.planned(slices.Concat(link.Listeners, link.ListenerRules)...) {
		m := listenerForward
		if slices.Contains(link.ListenerRules, o.Type) {
			m = ruleForward
		}
		if !drifted(o, m) || slices.ContainsFunc(link.Follow(d.before, objects{o}, forwarders...), going) {
			continue
		}
		if mover := d.trafficMover(o, m); mover != "" {
			d.keep(o, m, m.Of(o.Before), "It goes on forwarding as "+mover+" left it, because its target groups and weights were not edited.")
		}
	}
}

// trafficMover says what shifts the traffic of a listener or rule, or "".
func (d draft) trafficMover(o *relate.Object, m relate.Movable) string {
	live := slices.Collect(maps.Keys(elbv2.ForwardWeights(m.Of(o.Before))))
	serves := slices.ContainsFunc(slices.Collect(maps.Values(elbv2.ForwardWeights(m.Of(o.Before)))), func(weight int64) bool { return weight > 0 })
	known := slices.AppendSeq(slices.Clone(live), maps.Keys(elbv2.ForwardWeights(m.Of(o.Config))))
	for _, service := range d.before.OfType(link.Services...) {
		own := append(targetGroupsOf(attr.Of(service)), targetGroupsOf(attr.Config(service))...)
		isOwn := func(arn string) bool { return slices.Contains(own, arn) }
		if going(service) || !slices.ContainsFunc(known, isOwn) {
			continue
		}
		if controller := controllerOf(attr.Of(service)); controller == "CODE_DEPLOY" || controller == "EXTERNAL" {
			return "the last deployment of " + service.Addr.String()
		}
		if isBlueGreen(attr.Of(service)) && serves && !slices.ContainsFunc(live, func(arn string) bool { return !isOwn(arn) }) {
			return "the last blue/green deployment of " + service.Addr.String()
		}
	}
	for _, group := range d.before.OfType("aws_codedeploy_deployment_group") {
		pair := attr.Of(group).Get("load_balancer_info", "target_group_pair_info")
		for _, listener := range slices.Concat(pair.All("prod_traffic_route", "listener_arns"), pair.All("test_traffic_route", "listener_arns")) {
			if arn := listener.Text(); arn != "" && arn == attr.Of(o).Get("arn").Text() && group.Action != relate.Delete {
				return "CodeDeploy"
			}
		}
	}
	return ""
}
