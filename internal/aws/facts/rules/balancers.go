package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"berth/internal/aws/facts/attr"
	"berth/internal/aws/facts/link"
	"berth/internal/relate"
)

var balancerRules = []Rule{
	{"balancer-zones", Refusal, link.Balancers,
		"A load balancer has at most one subnet in each zone. An Application Load Balancer has two zones or more, except on an Outpost or in a Local Zone.",
		"The load balancer's subnets are not spread over zones", balancerZones},
	{"target-group-settings", Refusal, link.TargetGroups,
		"A target group that is not for Lambda has `port`, `protocol` and `vpc_id`. One for HTTP or HTTPS has no TCP health check.",
		"The target group's settings do not fit together", targetGroupSettings},
	{"health-check-timeout", Unverified, link.TargetGroups,
		"An HTTP or HTTPS target group's health check has a `timeout` below its `interval`.",
		"The health check's timeout is too long", healthCheckTimeout},
	{"target-group-balancer", Unverified, forwarding,
		"A target group is used by one load balancer, in its own VPC.",
		"The target group cannot serve this load balancer", targetGroupBalancer},
	{"listener-port", Refusal, link.Listeners,
		"No two listeners of a load balancer have one port.",
		"Two listeners have one port", listenerPort},
	{"listener-protocol", Refusal, forwarding,
		"A listener's protocol suits its load balancer's type. HTTP and HTTPS listeners, and no others, forward to HTTP and HTTPS target groups.",
		"The protocols do not fit together", listenerProtocol},
	{"listener-certificate", Refusal, link.Listeners,
		"An HTTPS or TLS listener has a `certificate_arn`.",
		"The listener needs a certificate", listenerCertificate},
	{"plain-listener", Unverified, link.Listeners,
		"A listener that does not end TLS has no `certificate_arn` or `ssl_policy`.",
		"The listener has TLS settings and no TLS", plainListener},
	{"rule-priority", Refusal, link.ListenerRules,
		"A listener rule's `priority` is from 1 to 50,000, and no other rule of its listener has it.",
		"The rule cannot have this priority", rulePriority},
	{"rule-conditions", Refusal, link.ListenerRules,
		"A listener rule has at most one condition each on host, path, method and source address.",
		"The rule repeats a condition", ruleConditions},
	{"rule-values", Unverified, link.ListenerRules,
		"A listener rule's conditions have at most 5 values together.",
		"The rule has too many values", ruleValues},
}

var forwarding = slices.Concat(link.Listeners, link.ListenerRules)

func protocolOf(o *relate.Object) string { return strings.ToUpper(attr.Of(o).Get("protocol").Text()) }

func isHTTP(protocol string) bool { return protocol == "HTTP" || protocol == "HTTPS" }

func balancerType(o *relate.Object) string {
	return textOr(written(o, "load_balancer_type"), "application")
}

// ordinaryZone matches the name of a zone that is no Local or Wavelength Zone.
var ordinaryZone = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+[a-z]$`)

func balancerZones(c *check) {
	l, ids := link.BalancerSubnet, c.written("subnets").Each()
	if len(ids) == 0 {
		l, ids = link.BalancerMapping, c.written("subnet_mapping").All("subnet_id")
	}
	argument := c.get(l.Argument)
	if argument.Unknown() || !c.changes(l.Argument) {
		return
	}
	subnets, sure := c.each(l, ids)
	if len(ids) == 1 && balancerType(c.Object) == "application" {
		subnet := attr.Value{}
		if len(subnets) == 1 {
			subnet = attr.Of(subnets[0])
		} else if id := ids[0].Text(); id != "" {
			subnet, sure = c.fetch("aws_subnet", id), true
		}
		if zone := subnet.Get("availability_zone").Text(); !present(subnet.Get("outpost_arn")) && (zone == "" || ordinaryZone.MatchString(zone)) {
			c.reportIf(sure && zone != "", "An Application Load Balancer needs subnets in at least two zones, and this one has one subnet.", "Add a subnet in another zone.", at(argument))
		}
	}
	byZone := map[string]*relate.Object{}
	for _, subnet := range subnets {
		zone := attr.Of(subnet).Get("availability_zone").Text()
		if other := byZone[zone]; other != nil && zone != "" {
			c.reportIf(sure, fmt.Sprintf("%s and %s are in one zone, and a load balancer takes one subnet in each.", other.Addr, subnet.Addr),
				"Use subnets in different zones.", at(argument), in(other, "availability_zone"), in(subnet, "availability_zone"))
		}
		byZone[zone] = subnet
	}
}

func targetGroupSettings(c *check) {
	if kind := targetType(c.Object); kind == "" || kind == "lambda" {
		return
	}
	for _, name := range []string{"port", "protocol", "vpc_id"} {
		if absent(c.get(name)) {
			c.report(fmt.Sprintf(`A target group needs %s, unless its target_type is "lambda".`, name), fmt.Sprintf("Set %s.", name), at(c.get(name)))
		}
	}
	if protocol := c.written("health_check", "protocol"); strings.EqualFold(protocol.Text(), "TCP") && isHTTP(protocolOf(c.Object)) {
		c.report("A target group for HTTP or HTTPS is not checked over TCP.", "Check it over HTTP or HTTPS.", at(protocol), at(c.get("protocol")))
	}
}

func healthCheckTimeout(c *check) {
	timeout, interval := c.written("health_check", "timeout"), c.written("health_check", "interval")
	waits, _ := timeout.Int()
	if every, ok := intOr(interval, 30); ok && waits >= every && isHTTP(protocolOf(c.Object)) {
		c.report("Each check must end before the next begins.", "Lower timeout, or raise interval, which is 30 by default.", at(timeout), at(interval))
	}
}

// listenerOf is a listener itself, or a rule's listener; nil if that cannot be told.
func (c *check) listenerOf(o *relate.Object) *relate.Object {
	if slices.Contains(link.Listeners, o.Type) {
		return o
	}
	return c.only(o, link.RuleListener)
}

// forwardsTo gives a listener's or rule's actions, and the target groups that they surely forward to.
func (c *check) forwardsTo() (actions attr.Value, groups []*relate.Object) {
	l := link.RuleTargetGroup
	if slices.Contains(link.Listeners, c.Type) {
		l = link.ListenerTargetGroup
	}
	// Another kind of action may have a target_group_arn left in it, which is not sent.
	if actions = c.get(l.Argument); !holds(actions.All("type"), "forward") {
		return actions, nil
	}
	return actions, c.follow(c.Object, l)
}

// differ reports whether two links, each with one value, surely point at different things.
func (c *check) differ(a *relate.Object, ofA *relate.Link, b *relate.Object, ofB *relate.Link) bool {
	if x, y := attr.Of(a).Get(ofA.Argument).Text(), attr.Of(b).Get(ofB.Argument).Text(); x != "" && y != "" {
		return x != y
	}
	x, y := c.only(a, ofA), c.only(b, ofB)
	return x != nil && y != nil && x != y
}

func targetGroupBalancer(c *check) {
	actions, groups := c.forwardsTo()
	listener := c.listenerOf(c.Object)
	if listener == nil || c.validating() {
		return
	}
	for _, group := range groups {
		for _, other := range c.forwardersTo(group) {
			if theirs := c.listenerOf(other); theirs != nil && theirs.Addr != listener.Addr && c.differ(listener, link.ListenerBalancer, theirs, link.ListenerBalancer) &&
				slices.ContainsFunc(forwarders, func(l *relate.Link) bool {
					return slices.Contains(l.From, other.Type) && slices.Contains(c.follow(other, l), group)
				}) {
				c.report(fmt.Sprintf("%s forwards to %s from another load balancer, and a target group serves only one.", other.Addr, group.Addr),
					"Give each load balancer a target group of its own. A service can join up to 5.", at(actions), relate.Argument{Object: other})
				break
			}
		}
		if balancer := c.only(listener, link.ListenerBalancer); balancer != nil && c.inOtherVPC(group, balancer) {
			c.report(fmt.Sprintf("%s is in another VPC than %s.", group.Addr, balancer.Addr), "Set the target group's vpc_id to the load balancer's VPC.", at(actions), in(group, "vpc_id"))
		}
	}
}

func (c *check) inOtherVPC(group, balancer *relate.Object) bool {
	if x, y := attr.Of(group).Get("vpc_id").Text(), attr.Of(balancer).Get("vpc_id").Text(); x != "" && y != "" {
		return x != y
	}
	subnets := link.Follow(c.world, []*relate.Object{balancer}, link.BalancerSubnet, link.BalancerMapping)
	return len(subnets) > 0 && !slices.ContainsFunc(subnets, func(subnet *relate.Object) bool { return !c.differ(group, link.TargetGroupVPC, subnet, link.SubnetVPC) })
}
