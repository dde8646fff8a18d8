package link

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"berth/internal/aws/attr"
)

// Grant is what AWS keeps of a security group's rules: some traffic in one direction, with one peer. A group has each at most once.
type Grant struct {
	direction, protocol string
	from, to            int64
	peer                string
}

var protocolNames = map[string]string{"all": "-1", "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}

// RuleProtocol is a security group rule's protocol in one spelling; empty if it is unknown.
func RuleProtocol(rule attr.Value) string {
	written := strings.ToLower(cmp.Or(rule.Get("protocol").Text(), rule.Get("ip_protocol").Text()))
	return cmp.Or(protocolNames[written], written)
}

// Grants lists the known grants of a rule that is a resource of its own, of any of the three types.
func Grants(typeName string, rule attr.Value) (grants []Grant) {
	g := Grant{direction: rule.Get("type").Text(), protocol: RuleProtocol(rule)}
	if direction, newer := strings.CutPrefix(typeName, "aws_vpc_security_group_"); newer {
		g.direction = strings.TrimSuffix(direction, "_rule")
	}
	known := g.direction != "" && g.protocol != ""
	if g.protocol == "tcp" || g.protocol == "udp" || g.protocol == "icmp" || g.protocol == "icmpv6" {
		var knownFrom, knownTo bool
		g.from, knownFrom = rule.Get("from_port").Int()
		g.to, knownTo = rule.Get("to_port").Int()
		known = known && knownFrom && knownTo
	}
	if !known {
		return nil
	}
	add := func(peer string) {
		g.peer = peer
		if peer != "" && !slices.Contains(grants, g) {
			grants = append(grants, g)
		}
	}
	for _, name := range []string{"cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "cidr_ipv4", "cidr_ipv6", "prefix_list_id"} {
		for _, peer := range rule.All(name) {
			add(peer.Text())
		}
	}
	group := cmp.Or(rule.Get("source_security_group_id").Text(), rule.Get("referenced_security_group_id").Text())
	if rule.Get("self").True() {
		group = cmp.Or(rule.Get("security_group_id").Text(), "self")
	}
	if group != "" {
		add(path.Base(group)) // Another account's group may have the account before its id.
	}
	return grants
}
