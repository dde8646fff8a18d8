package rules

import (
	"fmt"
	"regexp"
	"slices"

	"berth/internal/aws/facts/link"
)

var (
	scalingTargets = link.TargetService.From

	rolloutRules = []Rule{
		{"daemon-deployment", Refusal, link.Services,
			"A `DAEMON` service has the ECS deployment controller, and a maximum of 100 percent. The default of 200 is not sent for it.",
			"A DAEMON service cannot be deployed this way", daemonDeployment},
		{"circuit-breaker", Refusal, link.Services,
			"The deployment circuit breaker is enabled only with the ECS deployment controller.",
			"The circuit breaker needs the ECS deployment controller", circuitBreaker},
		{"zone-rebalancing", Refusal, link.Services,
			"A service that enables `availability_zone_rebalancing` has a `deployment_maximum_percent` above 100.",
			"Zone rebalancing has no room for an extra task", zoneRebalancing},
		{"zone-rebalancing-default", Advice, link.Services,
			"A service with a `deployment_maximum_percent` of 100 or less turns `availability_zone_rebalancing` off, since ECS turns it on by default.",
			"Zone rebalancing may have no room for an extra task", zoneRebalancingDefault},
		{"stuck-rollout", Advice, link.Services,
			"The two deployment percentages let a rolling deployment stop an old task or start a new one.",
			"A deployment could never replace a task", stuckRollout},
		{"scaling-id", Refusal, slices.Concat(scalingTargets, link.ScalerTarget.From),
			"The `resource_id` of an ECS service is `service/CLUSTER/NAME`, with names and not ARNs.",
			"resource_id does not name an ECS service", scalingID},
		{"scaling-range", Unverified, scalingTargets,
			"`min_capacity` is not above `max_capacity`.",
			"The scaling range is empty", scalingRange},
		{"scaling-resource-label", Unverified, []string{"aws_appautoscaling_policy"},
			"A policy that tracks `ALBRequestCountPerTarget` has a `resource_label`.",
			"The metric needs a resource_label", scalingResourceLabel},
	}
)

const (
	maximumPercent = "deployment_maximum_percent"
	rebalancing    = "availability_zone_rebalancing"

	defaultMaximum, defaultMinimum = 200, 100
)

func (c *check) foreignController() bool {
	return c.controller() == "CODE_DEPLOY" || c.controller() == "EXTERNAL"
}

func daemonDeployment(c *check) {
	if !c.daemon() {
		return
	}
	strategy := at(c.get("scheduling_strategy"))
	if c.foreignController() {
		c.report("Only the ECS deployment controller deploys a DAEMON service.", "Remove deployment_controller, or use the REPLICA strategy.", at(c.get("deployment_controller")), strategy)
	}
	if percent, _ := c.written(maximumPercent).Int(); percent > 100 && percent != defaultMaximum {
		c.report("A DAEMON service runs one task on each instance, and never more.", "Remove deployment_maximum_percent.", at(c.get(maximumPercent)), strategy)
	}
}

func circuitBreaker(c *check) {
	if enable := c.get("deployment_circuit_breaker", "enable"); enable.True() && c.foreignController() {
		c.report("It stops ECS's own rolling deployments, and another controller deploys this service.", "Remove deployment_circuit_breaker.", at(enable), at(c.get("deployment_controller")))
	}
}

// noHeadroom reports whether a replica service may never run more than its desired count.
func (c *check) noHeadroom() bool {
	percent, ok := c.written(maximumPercent).Int()
	return ok && percent <= 100 && textOr(c.written("scheduling_strategy"), "REPLICA") == "REPLICA"
}

const headroomRemedy = `Raise deployment_maximum_percent above 100, or set availability_zone_rebalancing = "DISABLED".`

func zoneRebalancing(c *check) {
	if setting := c.written(rebalancing); setting.Text() == "ENABLED" && c.noHeadroom() {
		c.report("ECS moves a task to another zone by starting the new one first, which a maximum of 100 percent or less forbids.", headroomRemedy, at(setting), at(c.get(maximumPercent)))
	}
}

func zoneRebalancingDefault(c *check) {
	if absent(c.written(rebalancing)) && c.noHeadroom() && c.changes(maximumPercent) && (made(c.Object) || c.get(rebalancing).Text() == "ENABLED") {
		c.report("ECS turns rebalancing on unless it is told not to, and refuses it with a maximum of 100 percent or less.", headroomRemedy, at(c.get(maximumPercent)))
	}
}

func stuckRollout(c *check) {
	minimum := c.written("deployment_minimum_healthy_percent")
	count, _ := c.get("desired_count").Int()
	least, knownLeast := intOr(minimum, defaultMinimum)
	most, knownMost := intOr(c.written(maximumPercent), defaultMaximum)
	rolling := c.controller() == "ECS" && textOr(c.written("deployment_configuration", "strategy"), "ROLLING") == "ROLLING"
	// ECS rounds the lower bound up and the upper one down.
	if count > 0 && knownLeast && knownMost && rolling && !c.daemon() && (count*least+99)/100 >= count && count*most/100 <= count {
		c.report(fmt.Sprintf("With a desired_count of %s, the minimum lets no old task stop and the maximum lets no new one start.", show(c.Object, c.get("desired_count"))),
			"Raise deployment_maximum_percent, or lower deployment_minimum_healthy_percent, by at least one task's share.", at(c.get(maximumPercent)), at(minimum), at(c.get("desired_count")))
	}
}

var serviceID = regexp.MustCompile(`^service/[^/:]+/[^/:]+$`)

func scalingID(c *check) {
	if id := c.get("resource_id"); c.get("service_namespace").Text() == "ecs" && present(id) && !serviceID.MatchString(id.Text()) {
		c.report("Application Auto Scaling knows a service as service/CLUSTER/NAME.", "Build it from the name of the cluster and of the service. The id of each is an ARN.", at(id))
	}
}

func scalingRange(c *check) {
	least, knownLeast := c.get("min_capacity").Int()
	most, knownMost := c.get("max_capacity").Int()
	if knownLeast && knownMost && least > most {
		c.report("min_capacity is above max_capacity.", "Lower the one, or raise the other.", at(c.get("min_capacity")), at(c.get("max_capacity")))
	}
}

func scalingResourceLabel(c *check) {
	metric := c.get("target_tracking_scaling_policy_configuration", "predefined_metric_specification")
	if kind := metric.Get("predefined_metric_type"); kind.Text() == "ALBRequestCountPerTarget" && absent(metric.Get("resource_label")) {
		c.report("Requests are counted for one target group of one load balancer, and none is named.",
			"Set resource_label to the load balancer's arn_suffix, a slash, and the target group's arn_suffix.", at(kind))
	}
}
