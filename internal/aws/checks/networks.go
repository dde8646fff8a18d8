package checks

import (
	"fmt"
	"slices"
	"strings"

	"berth/internal/aws/attr"
	"berth/internal/aws/link"
	"berth/internal/provider/relate"
)

var networkRules = []Rule{
	{"service-network", Refusal, link.Services,
		"A service has at most 16 subnets and 5 security groups, all in one VPC.",
		"ECS does not take this network_configuration", serviceNetwork},
	{"public-ip-on-ec2", Refusal, link.Services,
		"A service on instances does not set `assign_public_ip`.",
		"Tasks on EC2 get no public address", onChange(publicIPOnEC2)},
	{"fargate-egress", Unverified, link.Services,
		"Fargate tasks in a VPC of this configuration have a public address, a NAT gateway, endpoints or another way to their images.",
		"The tasks have no way to pull their images", fargateEgress},
	{"security-group-egress", Unverified, slices.Concat(link.Services, link.LoadBalancers),
		"The security groups of a service or load balancer let some traffic out.",
		"The security groups let nothing out", securityGroupEgress},
	{"security-group-ingress", Unverified, link.Services,
		"The security groups of a service let traffic in on each port that a load balancer sends to.",
		"The security groups keep the load balancer out", securityGroupIngress},
	{"mixed-security-group-rules", Broken, link.RuleSecurityGroup.From,
		"A security group's rules in one direction are all inline, or all resources of their own.",
		"The security group also has inline rules", mixedGroupRules},
}

func (c *check) network(name string) attr.Value { return c.get("network_configuration", name) }

func serviceNetwork(c *check) {
	limit := func(name string, most int) {
		if n := len(known(c.network(name).Each())); n > most {
			c.report(fmt.Sprintf("%s has %d entries, and ECS takes %d.", name, n, most), "Remove some.", at(c.network(name)))
		}
	}
	limit("subnets", 16)
	limit("security_groups", 5)
	if !c.changes("network_configuration") {
		return
	}
	var first *relate.Object
	for _, member := range append(c.follow(c.Object, link.ServiceSubnet), c.follow(c.Object, link.ServiceSecurityGroup)...) {
		switch vpc := attr.Of(member).Get("vpc_id").Text(); {
		case vpc == "":
		case first == nil:
			first = member
		case vpc != attr.Of(first).Get("vpc_id").Text():
			c.report(fmt.Sprintf("%s and %s are in different VPCs.", first.Addr, member.Addr), "Use subnets and security groups of one VPC.",
				at(c.get("network_configuration")), in(first, "vpc_id"), in(member, "vpc_id"))
			return
		}
	}
}

func publicIPOnEC2(c *check) {
	public := c.network("assign_public_ip")
	if cause, ok := c.onInstances(); ok && public.True() {
		c.report("ECS gives a public address only to Fargate tasks.",
			"Remove assign_public_ip, and reach the internet through a NAT gateway.", at(public), at(cause))
	}
}

func fargateEgress(c *check) {
	public := c.network("assign_public_ip")
	count, _ := c.get("desired_count").Int()
	if _, fargate := c.onFargate(); !fargate || count == 0 || public.True() || public.Unknown() || c.world.Partial || !c.changes("network_configuration") {
		return
	}
	// Whoever made another VPC may have given it a way out.
	subnets, _ := c.each(link.ServiceSubnet, c.network("subnets").Each())
	if len(subnets) == 0 || c.only(subnets[0], link.SubnetVPC) == nil || c.hasWayOut() {
		return
	}
	c.report("They get no public address, and the configuration has no NAT gateway, VPC endpoint or other route to a registry.",
		"Add a NAT gateway or endpoints, or use public subnets with assign_public_ip = true.", at(c.network("subnets")), at(public))
}

// hasWayOut reports whether anything in the configuration may take private traffic out of a VPC.
func (c *check) hasWayOut() bool {
	if len(c.world.OfType("aws_nat_gateway", "aws_vpc_endpoint", "aws_egress_only_internet_gateway", "aws_vpn_gateway")) > 0 {
		return true
	}
	for _, o := range c.world.OfType("aws_route", "aws_route_table", "aws_default_route_table") {
		for _, route := range append(attr.Config(o).All("route"), attr.Config(o)) {
			for _, hop := range []string{"nat_gateway_id", "transit_gateway_id", "network_interface_id", "core_network_arn",
				"vpc_endpoint_id", "vpc_peering_connection_id", "destination_ipv6_cidr_block", "ipv6_cidr_block"} {
				if !absent(route.Get(hop)) {
					return true
				}
			}
		}
	}
	return false
}

// directionOf says whether a rule resource is for ingress or egress; empty if that is unknown.
func directionOf(rule *relate.Object) string {
	if direction, ok := strings.CutPrefix(rule.Type, "aws_vpc_security_group_"); ok {
		return strings.TrimSuffix(direction, "_rule")
	}
	return attr.Of(rule).Get("type").Text()
}

// rulesOf lists the rules, inline or not, that the groups may have in one direction. The groups are none
// unless all that a link names are in the configuration.
func (c *check) rulesOf(l *relate.Link, ids attr.Value, direction string) (groups []*relate.Object, rules []attr.Value) {
	if c.world.Partial || !c.changes(l.Argument) {
		return nil, nil
	}
	groups, _ = c.each(l, ids.Each())
	for _, group := range groups {
		// A group that exists reports all of its rules, whoever gave it them.
		inline := attr.Of(group).Get(direction)
		if made(group) {
			inline = written(group, direction)
		}
		rules = append(rules, inline.Each()...)
		for _, rule := range c.world.Users(group, link.RuleSecurityGroup) {
			if own := directionOf(rule); own == direction || own == "" {
				rules = append(rules, attr.Of(rule))
			}
		}
	}
	return groups, rules
}

func securityGroupEgress(c *check) {
	l, ids, harm := link.LoadBalancerSecurityGroup, c.written("security_groups"), "the load balancer cannot reach its targets"
	if slices.Contains(link.Services, c.Type) {
		l, ids, harm = link.ServiceSecurityGroup, c.network("security_groups"), "the tasks cannot reach anything, and on Fargate cannot pull their images"
	}
	if groups, rules := c.rulesOf(l, ids, "egress"); len(groups) > 0 && len(rules) == 0 {
		c.report(fmt.Sprintf("None of them has an egress rule, so %s. A group that is declared does not keep AWS's default one.", harm),
			"Add an egress rule.", at(ids), relate.Argument{Object: groups[0]})
	}
}

// mayAdmit reports whether a rule's ports may include one. Its protocol and its sources are not weighed.
func mayAdmit(rule attr.Value, port int64) bool {
	from, knownFrom := rule.Get("from_port").Int()
	to, knownTo := rule.Get("to_port").Int()
	protocol := strings.ToLower(rule.Get("protocol").Text() + rule.Get("ip_protocol").Text())
	return !knownFrom || !knownTo || slices.Contains([]string{"", "-1", "all"}, protocol) || from <= port && port <= to
}

func securityGroupIngress(c *check) {
	if len(c.entries()) == 0 {
		return
	}
	ids := c.network("security_groups")
	groups, rules := c.rulesOf(link.ServiceSecurityGroup, ids, "ingress")
	for _, entry := range c.entries() {
		port := entry.Get("container_port")
		if n, ok := port.Int(); ok && len(groups) > 0 && !slices.ContainsFunc(rules, func(rule attr.Value) bool { return mayAdmit(rule, n) }) {
			c.report(fmt.Sprintf("None of them lets traffic in on port %s, so the tasks would fail their health checks.", show(c.Object, port)),
				"Add an ingress rule for that port from the load balancer.", at(ids), at(port), relate.Argument{Object: groups[0]})
		}
	}
}

func mixedGroupRules(c *check) {
	direction := directionOf(c.Object)
	if group := c.only(c.Object, link.RuleSecurityGroup); group != nil && direction != "" && !c.validating() && present(attr.Config(group).Get(direction)) {
		c.report(fmt.Sprintf("%s lists its %s rules inline, so each of its applies removes this rule, and the next one adds it again.", group.Addr, direction),
			"Move this rule into the group, or the group's rules into resources of their own.", at(c.get("security_group_id")), in(group, direction))
	}
}
