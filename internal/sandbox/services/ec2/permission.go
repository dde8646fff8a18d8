package ec2

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox/cloud"
)

const allProtocols = "-1"

var (
	protocolNames = map[string]string{"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "all": allProtocols}
	portProtocols = []string{"tcp", "udp", "icmp", "icmpv6"}
)

func hasPorts(protocol string) bool { return slices.Contains(portProtocols, protocol) }

// peerOf is the range, prefix list or group at the other end of a rule.
func peerOf(rule *types.SecurityGroupRule) string {
	if rule.ReferencedGroupInfo != nil {
		return aws.ToString(rule.ReferencedGroupInfo.GroupId)
	}
	return aws.ToString(cmp.Or(rule.CidrIpv4, rule.CidrIpv6, rule.PrefixListId))
}

// ruleKey is what no two rules have in common.
type ruleKey struct {
	group, protocol, peer string
	egress                bool
	from, to              int32
}

func keyOf(rule *types.SecurityGroupRule) ruleKey {
	return ruleKey{*rule.GroupId, *rule.IpProtocol, peerOf(rule), *rule.IsEgress, *rule.FromPort, *rule.ToPort}
}

func (n *network) ruleLike(rule types.SecurityGroupRule) *types.SecurityGroupRule {
	key := keyOf(&rule)
	return n.Rules.find(func(other *types.SecurityGroupRule) bool { return keyOf(other) == key })
}

// rulesOf spells permissions out as one rule for each peer, in canonical form.
func (n *network) rulesOf(c *cloud.Call, g *types.SecurityGroup, egress bool, permissions []types.IpPermission) ([]types.SecurityGroupRule, error) {
	var rules []types.SecurityGroupRule
	for _, p := range permissions {
		add := func(rule types.SecurityGroupRule) {
			rule.GroupId, rule.IsEgress, rule.IpProtocol, rule.FromPort, rule.ToPort = g.GroupId, &egress, p.IpProtocol, p.FromPort, p.ToPort
			rules = append(rules, rule)
		}
		for _, r := range p.IpRanges {
			add(types.SecurityGroupRule{CidrIpv4: r.CidrIp, Description: r.Description})
		}
		for _, r := range p.Ipv6Ranges {
			add(types.SecurityGroupRule{CidrIpv6: r.CidrIpv6, Description: r.Description})
		}
		for _, list := range p.PrefixListIds {
			add(types.SecurityGroupRule{PrefixListId: list.PrefixListId, Description: list.Description})
		}
		for _, pair := range p.UserIdGroupPairs {
			peer, err := n.group(c, pair.GroupId, pair.GroupName)
			if err != nil {
				return nil, err
			}
			add(types.SecurityGroupRule{ReferencedGroupInfo: &types.ReferencedSecurityGroup{GroupId: peer.GroupId}, Description: pair.Description})
		}
	}
	for i := range rules {
		if err := n.canonicalRule(c, &rules[i]); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

// canonicalRule checks a rule, and rewrites it as EC2 stores it.
func (n *network) canonicalRule(c *cloud.Call, rule *types.SecurityGroupRule) error {
	if peerOf(rule) == "" {
		return c.Invalid("A rule must name a CIDR block, a prefix list or a security group.")
	}
	if is(rule.Description, "") {
		rule.Description = nil
	}
	var v4Err, v6Err error
	rule.CidrIpv4, v4Err = canonicalCIDR(c, "cidrIp", rule.CidrIpv4, false)
	rule.CidrIpv6, v6Err = canonicalCIDR(c, "cidrIpv6", rule.CidrIpv6, true)
	if err := cmp.Or(v4Err, v6Err, checkPrefixList(c, rule.PrefixListId), checkRuleDescription(c, rule.Description), canonicalPorts(c, rule)); err != nil {
		return err
	}
	if rule.ReferencedGroupInfo == nil {
		return nil
	}
	peer, err := n.Groups.get(c, securityGroupKind, peerOf(rule))
	if err == nil && *peer.VpcId != *n.Groups[*rule.GroupId].VpcId {
		err = c.Error(securityGroupKind.notFound, "You have specified two resources that belong to different networks.")
	}
	rule.ReferencedGroupInfo.UserId = new(c.AccountID)
	return err
}

func checkRuleDescription(c *cloud.Call, description *string) error {
	if !groupText.MatchString(aws.ToString(description)) {
		return c.Invalid("Invalid rule description. Valid descriptions are strings less than 256 characters from the following set:  %s", groupCharacters)
	}
	return nil
}

func canonicalPorts(c *cloud.Call, rule *types.SecurityGroupRule) error {
	protocol := strings.ToLower(aws.ToString(rule.IpProtocol))
	protocol = cmp.Or(protocolNames[protocol], protocol)
	rule.IpProtocol = &protocol
	if !hasPorts(protocol) {
		if number, err := strconv.Atoi(protocol); err != nil || number < -1 || number > 255 {
			return c.Invalid("Invalid value '%s' for IP protocol. Unknown protocol.", protocol)
		}
		rule.FromPort, rule.ToPort = new(int32(-1)), new(int32(-1))
		return nil
	}
	if protocol == "icmpv6" {
		rule.FromPort, rule.ToPort = cmp.Or(rule.FromPort, new(int32(-1))), cmp.Or(rule.ToPort, new(int32(-1)))
	}
	if rule.FromPort == nil || rule.ToPort == nil {
		return c.Invalid("Invalid value for portRange. Must specify both from and to ports with TCP/UDP/ICMP.")
	}
	switch from, to, icmp := *rule.FromPort, *rule.ToPort, strings.HasPrefix(protocol, "icmp"); {
	case icmp && (min(from, to) < -1 || max(from, to) > 255):
		return c.Invalid("ICMP type (%d) or code (%d) out of range", from, to)
	case !icmp && (min(from, to) < 0 || max(from, to) > 65535):
		return c.Invalid("TCP/UDP port range (%d:%d) out of range", from, to)
	case !icmp && from > to:
		return c.Invalid("Invalid TCP/UDP port range(%d:%d)", from, to)
	}
	return nil
}

// flatPermission is the older way to give one permission: as parameters of the request itself.
func flatPermission(protocol *string, from, to *int32, cidr, groupName *string) []types.IpPermission {
	if protocol == nil && groupName == nil {
		return nil
	}
	p := types.IpPermission{IpProtocol: cmp.Or(protocol, new(allProtocols)), FromPort: from, ToPort: to}
	if cidr != nil {
		p.IpRanges = []types.IpRange{{CidrIp: cidr}}
	}
	if groupName != nil {
		p.UserIdGroupPairs = []types.UserIdGroupPair{{GroupName: groupName}}
	}
	return []types.IpPermission{p}
}
