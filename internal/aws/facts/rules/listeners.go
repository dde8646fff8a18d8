package rules

import (
	"fmt"
	"slices"

	"berth/internal/aws/facts/attr"
	"berth/internal/aws/facts/link"
	"berth/internal/relate"
)

// rival gives another object with the same parent and the same number in an argument. Of two that
// both change, only the later gets an answer, so that a clash is reported once.
func (c *check) rival(parent *relate.Link, name string) *relate.Object {
	number, ok := c.written(name).Int()
	// With a known parent the two have one identity, which the engine reports.
	if !ok || number == 0 || !c.changes(name) || !c.get(parent.Argument).Unknown() {
		return nil
	}
	for _, other := range c.siblings(parent, parent) {
		theirs, _ := attr.Of(other).Get(name).Int()
		if theirs != number || made(other) && other.Addr.Compare(c.Addr) > 0 {
			continue
		}
		if mine := c.only(c.Object, parent); mine != nil && mine == c.only(other, parent) {
			return other
		}
	}
	return nil
}

func listenerPort(c *check) {
	if other := c.rival(link.ListenerBalancer, "port"); other != nil {
		c.report(fmt.Sprintf("%s listens on the same port of the same load balancer.", other.Addr),
			"Use another port, or keep one listener and route with listener rules.", at(c.get("port")), in(other, "port"))
	}
}

func listenerProtocol(c *check) {
	listener := c.listenerOf(c.Object)
	if listener == nil || protocolOf(listener) == "" {
		return
	}
	http, protocol := isHTTP(protocolOf(listener)), in(listener, "protocol")
	if balancer := c.only(listener, link.ListenerBalancer); balancer != nil && listener == c.Object {
		places := []relate.Argument{protocol, in(balancer, "load_balancer_type")}
		switch kind := balancerType(balancer); {
		case kind == "application" && !http:
			c.report("An Application Load Balancer, which is the default type, listens only for HTTP and HTTPS.", `Use one of those, or set load_balancer_type = "network".`, places...)
		case kind == "network" && http:
			c.report("A Network Load Balancer does not listen for HTTP or HTTPS.", `Use TCP or TLS, or set load_balancer_type = "application".`, places...)
		}
	}
	actions, groups := c.forwardsTo()
	for _, group := range groups {
		if theirs := protocolOf(group); theirs != "" && targetType(group) != "lambda" && isHTTP(theirs) != http {
			c.report(fmt.Sprintf("Of the listener and %s, one speaks HTTP or HTTPS and the other does not.", group.Addr),
				"Use HTTP or HTTPS for both behind an Application Load Balancer, and for neither behind a Network Load Balancer.", at(actions), in(group, "protocol"), protocol)
		}
	}
}

func (c *check) endsTLS() bool {
	return protocolOf(c.Object) == "HTTPS" || protocolOf(c.Object) == "TLS"
}

func listenerCertificate(c *check) {
	if certificate := c.get("certificate_arn"); c.endsTLS() && absent(certificate) {
		c.report("A listener that ends TLS needs a default certificate.", "Set certificate_arn. aws_lb_listener_certificate only adds further ones.", at(c.get("protocol")), at(certificate))
	}
}

func plainListener(c *check) {
	for _, name := range []string{"certificate_arn", "ssl_policy"} {
		if setting := c.written(name); present(setting) && protocolOf(c.Object) != "" && !c.endsTLS() {
			c.report(fmt.Sprintf("Only an HTTPS or TLS listener takes %s.", name), "Remove it, or change the protocol.", at(setting), at(c.get("protocol")))
		}
	}
}

func rulePriority(c *check) {
	// State has this for a listener's default rule, which can be imported.
	const highest, defaultRule = 50000, 99999
	priority := c.written("priority")
	if n, ok := priority.Int(); ok && (n < 1 || n > highest) && (n != defaultRule || made(c.Object)) {
		c.report("A priority is from 1 to 50000.", "Use one in that range, or leave it out to get the next free one.", at(priority))
	}
	if other := c.rival(link.RuleListener, "priority"); other != nil {
		c.report(fmt.Sprintf("%s has the same priority on the same listener.", other.Addr), "Give each rule its own.", at(priority), in(other, "priority"))
	}
}

var singleConditions = []string{"host_header", "path_pattern", "http_request_method", "source_ip"}

func ruleConditions(c *check) {
	conditions := c.get("condition")
	for _, name := range singleConditions {
		if len(known(conditions.All(name))) > 1 {
			c.report(fmt.Sprintf("A rule takes one %s condition.", name), "Put the values into one, which matches any of them.", at(conditions), nth(conditions, 1))
		}
	}
}

func ruleValues(c *check) {
	conditions := c.get("condition")
	values := conditions.All("query_string")
	for _, name := range slices.Concat(singleConditions, []string{"http_header"}) {
		values = slices.Concat(values, conditions.All(name, "values"), conditions.All(name, "regex_values"))
	}
	if n := len(known(values)); n > 5 {
		c.report(fmt.Sprintf("Its conditions have %d values together, and a rule takes 5.", n), "Split it into several rules, or use wildcards.", at(conditions))
	}
}
