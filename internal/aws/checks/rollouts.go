package checks

import (
	"fmt"
	"slices"

	"berth/internal/aws/attr"
	"berth/internal/aws/link"
)

var rolloutRules = []Rule{
	{"daemon-deployment", Refusal, link.Services,
		"A `DAEMON` service has the ECS deployment controller, and a maximum of 100 percent. The default of 200 is not sent for it.",
		"A DAEMON service cannot be deployed this way", daemonDeployment},
	{"circuit-breaker", Refusal, link.Services,
		"The deployment circuit breaker is enabled only with the ECS deployment controller.",
		"The circuit breaker needs the ECS deployment controller", circuitBreaker},
	{"zone-rebalancing", Refusal, link.Services,
		"A service that enables `availability_zone_rebalancing` is no `DAEMON`, and has a `deployment_maximum_percent` above 100.",
		"Zone rebalancing has no room for an extra task", zoneRebalancing},
	{"zone-rebalancing-default", Refusal, link.Services,
		"The same holds for a service that exists with rebalancing on, as ECS sets it by default. A new service gets it only if it has room.",
		"Zone rebalancing has no room for an extra task", zoneRebalancingDefault},
	{"stuck-rollout", Advice, link.Services,
		"The two deployment percentages let a rolling deployment stop an old task or start a new one.",
		"A deployment could never replace a task", stuckRollout},
	{"deployment-percentages", Refusal, link.Services,
		"A replica service's `deployment_maximum_percent` and `deployment_minimum_healthy_percent` are not both 100.",
		"A deployment could never replace a task", onChange(deploymentPercentages)},
	{"traffic-shifting", Refusal, link.Services,
		"With the `BLUE_GREEN`, `LINEAR` or `CANARY` strategy, each `load_balancer` has an `advanced_configuration`.",
		"ECS has no second target group to shift traffic to", onChange(trafficShifting)},
}

const (
	maximumPercent = "deployment_maximum_percent"
	minimumPercent = "deployment_minimum_healthy_percent"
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
		c.report("Only the ECS deployment controller deploys a DAEMON service.",
			"Remove deployment_controller, or use the REPLICA strategy.", at(c.get("deployment_controller")), strategy)
	}
	if percent, _ := c.written(maximumPercent).Int(); percent > 100 && percent != defaultMaximum {
		c.report("A DAEMON service runs one task on each instance, and never more.", "Remove deployment_maximum_percent.", at(c.get(maximumPercent)), strategy)
	}
}

func circuitBreaker(c *check) {
	if enable := c.get("deployment_circuit_breaker", "enable"); enable.True() && c.foreignController() {
		c.report("It stops ECS's own rolling deployments, and another controller deploys this service.",
			"Remove deployment_circuit_breaker.", at(enable), at(c.get("deployment_controller")))
	}
}

// noHeadroom reports whether a replica service may never run more than its desired count.
func (c *check) noHeadroom() bool {
	percent, ok := c.get(maximumPercent).Int()
	return ok && percent <= 100 && textOr(c.written("scheduling_strategy"), "REPLICA") == "REPLICA"
}

const headroomRemedy = `Raise deployment_maximum_percent above 100, or set availability_zone_rebalancing = "DISABLED".`

func zoneRebalancing(c *check) {
	switch setting := c.written(rebalancing); {
	case setting.Text() != "ENABLED":
	case c.daemon():
		c.report("A DAEMON service runs one task on each instance, so it has none to move.", "Remove availability_zone_rebalancing.",
			at(setting))
	case c.noHeadroom():
		c.report("ECS moves a task to another zone by starting the new one first, which a maximum of 100 percent or less forbids.",
			headroomRemedy, at(setting), at(c.get(maximumPercent)))
	}
}

func zoneRebalancingDefault(c *check) {
	if absent(c.written(rebalancing)) && c.get(rebalancing).Text() == "ENABLED" && c.noHeadroom() {
		c.report("The service has zone rebalancing on, which ECS does by default, and that needs a maximum above 100 percent.",
			headroomRemedy, at(c.get(maximumPercent)))
	}
}

func stuckRollout(c *check) {
	minimum := c.written(minimumPercent)
	count, _ := c.get("desired_count").Int()
	least, knownLeast := intOr(minimum, defaultMinimum)
	most, knownMost := intOr(c.written(maximumPercent), defaultMaximum)
	rolling := c.controller() == "ECS" && textOr(c.written("deployment_configuration", "strategy"), "ROLLING") == "ROLLING"
	// ECS rounds the lower bound up and the upper one down.
	if count > 0 && knownLeast && knownMost && rolling && !c.daemon() && !c.bothHundred() && (count*least+99)/100 >= count &&
		count*most/100 <= count {
		c.report(fmt.Sprintf("With a desired_count of %s, the minimum lets no old task stop and the maximum lets no new one start.",
			show(c.Object, c.get("desired_count"))),
			"Raise deployment_maximum_percent, or lower deployment_minimum_healthy_percent, by at least one task's share.",
			at(c.get(maximumPercent)), at(minimum), at(c.get("desired_count")))
	}
}

func (c *check) bothHundred() bool {
	least, _ := intOr(c.get(minimumPercent), defaultMinimum)
	most, _ := c.get(maximumPercent).Int()
	return least == 100 && most == 100
}

func deploymentPercentages(c *check) {
	if c.bothHundred() && c.noHeadroom() {
		c.report("With both percentages at 100, which is the minimum's default, no old task may stop and no new one may start.",
			"Raise deployment_maximum_percent, or lower deployment_minimum_healthy_percent.",
			places(c.get(maximumPercent), c.get(minimumPercent))...)
	}
}

func trafficShifting(c *check) {
	strategy := c.get("deployment_configuration", "strategy")
	plain := func(entry attr.Value) bool { return absent(entry.Get("advanced_configuration")) }
	if present(strategy) && strategy.Text() != "ROLLING" && c.controller() == "ECS" && slices.ContainsFunc(c.entries(), plain) {
		c.report("This strategy moves traffic between two target groups, and a load_balancer entry names only one.",
			`Give each entry an advanced_configuration, or set strategy = "ROLLING".`, places(strategy, c.get("load_balancer"))...)
	}
}
