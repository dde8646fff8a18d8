package facts

import (
	"slices"

	"berth/internal/aws/facts/link"
	"berth/internal/provider/relate"
)

// markTrafficCarriers marks the types on a request's way to a task.
func markTrafficCarriers(all map[string]relate.TypeFacts) {
	others := []string{
		"aws_elb", "aws_lb_listener_certificate", "aws_alb_listener_certificate", "aws_security_group", "aws_security_group_rule",
		"aws_vpc_security_group_ingress_rule", "aws_vpc_security_group_egress_rule",
		"aws_internet_gateway", "aws_nat_gateway", "aws_route", "aws_route_table", "aws_route_table_association",
	}
	for _, typeName := range slices.Concat(link.Services, link.Balancers, link.Listeners, link.ListenerRules, link.TargetGroups, others) {
		facts := all[typeName]
		facts.CarriesTraffic = true
		all[typeName] = facts
	}
}
