package rules

import (
	"slices"

	"berth/internal/aws/ecs"
	"berth/internal/aws/facts/link"
	"berth/internal/relate"
)

var roleRules = []Rule{
	{"service-role", Refusal, link.Services,
		"A service has a custom `iam_role` only with exactly one `load_balancer` entry, and without `awsvpc` networking, service discovery or an external controller.",
		"ECS does not take iam_role for this service", serviceRole},
}

func serviceRole(c *check) {
	role := c.written("iam_role")
	if absent(role) || present(role) && ecs.ServiceRole(role.Text()).Linked() {
		return
	}
	if role.Unknown() {
		// Whichever of these roles it turns out to be, it is a custom one.
		if roles, _ := c.world.Targets(c.Object, link.ServiceRole); !slices.ContainsFunc(roles, made) {
			return
		}
		others, _ := c.world.Targets(c.Object, link.ServiceLinkedRole)
		if slices.ContainsFunc(others, func(o *relate.Object) bool { return made(o) || o.Action == relate.Unread }) {
			return
		}
		c.doubt = c.world.Partial
	}
	refuse := func(what string, cause relate.Argument) {
		// Only a create sends the role. An update swaps it for the service-linked one without a word.
		c.reportIf(made(c.Object), "ECS takes a custom role only to register tasks with a single load balancer, and this service "+what+".",
			"Remove iam_role: ECS then uses its service-linked role. Permissions for the containers belong in the task definition's task_role_arn.", at(role), cause)
	}
	switch balancers := c.get("load_balancer"); {
	case absent(balancers):
		refuse("has no load_balancer entry", at(role))
	case len(blocks(balancers)) > 1:
		refuse("has more than one load_balancer entry", nth(balancers, 1))
	case present(c.get("service_registries")):
		refuse("uses service discovery, which needs the service-linked role", at(c.get("service_registries")))
	case c.controller() == "EXTERNAL":
		refuse("has an external deployment controller, which needs the service-linked role", at(c.get("deployment_controller")))
	default:
		if cause, ok := c.usesAWSVPC(); ok {
			refuse("uses the awsvpc network mode, which needs the service-linked role", cause)
		}
	}
}
