package checks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"berth/internal/aws/attr"
	"berth/internal/aws/link"
	"berth/internal/provider/relate"
)

// actions are a listener's default actions, or a rule's.
func (c *check) actions() attr.Value {
	if slices.Contains(link.Listeners, c.Type) {
		return c.get("default_action")
	}
	return c.get("action")
}

// speaks is a listener's protocol, with the default that an Application Load Balancer's gets; empty if that cannot be told.
func (c *check) speaks(listener *relate.Object) string {
	if listener == nil {
		return ""
	}
	if protocol := protocolOf(listener); protocol != "" || !absent(written(listener, "protocol")) {
		return protocol
	}
	balancer, certificate := c.only(listener, link.ListenerLoadBalancer), attr.Of(listener).Get("certificate_arn")
	switch {
	case balancer == nil || balancerType(balancer) != "application" || certificate.Unknown():
		return ""
	case present(certificate):
		return "HTTPS"
	}
	return "HTTP"
}

// answers reports whether a type of action ends a request's way through the list.
func answers(kind string) bool {
	return kind == "forward" || kind == "redirect" || kind == "fixed-response"
}

func actionOrder(c *check) {
	byOrder := map[int64]string{}
	var last, answering int64
	for i, action := range blocks(attr.Config(c.Object).Get(pathName(c.actions()))) {
		kind := action.Get("type").Text()
		order, known := intOr(action.Get("order"), int64(i+1))
		if kind == "" || !known {
			return
		}
		if byOrder[order] != "" {
			c.report("Two actions have the same order.", "Give each its own, or leave order out to go by their places.", at(action))
			return
		}
		byOrder[order], last = kind, max(last, order)
		if answers(kind) {
			answering++
		}
	}
	if len(byOrder) > 0 && (answering != 1 || !answers(byOrder[last])) {
		c.report("Exactly one action must forward, redirect or give a fixed response, and it must come last.",
			"Keep one such action, after any that authenticate.", at(c.actions()))
	}
}

func actionProtocol(c *check) {
	listener := c.listenerOf(c.Object)
	protocol := c.speaks(listener)
	for _, action := range blocks(c.actions()) {
		switch kind := action.Get("type"); {
		case protocol == "" || !present(kind) || kind.Text() == "forward":
		case !isHTTP(protocol):
			c.report("A listener that does not speak HTTP can only forward.", "Forward to a target group.", at(kind), in(listener, "protocol"))
		case !answers(kind.Text()) && protocol != "HTTPS":
			c.report("Only an HTTPS listener can authenticate.", "Use HTTPS, or remove the action.", at(kind), in(listener, "protocol"))
		case kind.Text() == "redirect" && protocol == "HTTPS" && action.Get("redirect", "protocol").Text() == "HTTP":
			c.report("AWS does not redirect from HTTPS to HTTP.", "Redirect to HTTPS.", at(action.Get("redirect", "protocol")))
		}
	}
}

func redirectLoop(c *check) {
	listener, port := c.listenerOf(c.Object), ""
	if listener != nil {
		if n, ok := attr.Of(listener).Get("port").Int(); ok {
			port = strconv.FormatInt(n, 10)
		}
	}
	for _, action := range blocks(c.actions()) {
		to := action.Get("redirect")
		stays := func(part, placeholder, own string) bool {
			text := textOr(to.Get(part), placeholder)
			return text == placeholder || text == own && own != ""
		}
		keepsQuery := to.Get("query").Null() || to.Get("query").Text() == "#{query}"
		if action.Get("type").Text() == "redirect" && present(to) && keepsQuery &&
			stays("protocol", "#{protocol}", c.speaks(listener)) && stays("port", "#{port}", port) && stays("host", "#{host}", "") &&
			stays("path", "/#{path}", "") {
			c.report("It sends a request back to where it came from.", "Change the protocol, port, host or path.", at(to))
		}
	}
}

func ruleTransforms(c *check) {
	seen := map[string]bool{}
	for _, transform := range blocks(c.get("transform")) {
		kind := transform.Get("type").Text()
		own, other := "url_rewrite_config", "host_header_rewrite_config"
		if !strings.HasPrefix(kind, "url") {
			own, other = other, own
		}
		if kind != "" && (seen[kind] || absent(transform.Get(own)) || present(transform.Get(other))) {
			c.report(fmt.Sprintf("A rule takes one transform of a type, and this type takes a %s alone.", own), "Change it to fit.",
				at(transform))
		}
		seen[kind] = true
	}
}
