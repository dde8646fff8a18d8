package ec2

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

type direction string

const (
	ingress direction = "ingress"
	egress  direction = "egress"
)

// protocol is an IP protocol's name or number.
type protocol string

const allProtocols = "-1"

var protocolNumbers = map[protocol]string{
	"all": allProtocols, "icmp": "1", "igmp": "2", "tcp": "6", "udp": "17", "gre": "47", "esp": "50",
	"ah": "51", "icmpv6": "58", "ipv6-icmp": "58", "vrrp": "112", "sctp": "132",
}

func (p protocol) number() string {
	return cmp.Or(protocolNumbers[protocol(strings.ToLower(string(p)))], string(p))
}

// canonical is how security groups report a protocol: those with ports by name, the rest by number.
func (p protocol) canonical() string {
	for _, name := range []protocol{"tcp", "udp", "icmp", "icmpv6"} {
		if name.number() == p.number() {
			return string(name)
		}
	}
	return p.number()
}

func (p protocol) hasPorts() bool { return p.canonical() != p.number() }

// Same implements model.Comparer.
func (protocol) Same(a, b string) bool { return protocol(a).number() == protocol(b).number() }

// Check implements model.Checker.
func (protocol) Check(text string) error {
	if n, err := strconv.Atoi(protocol(text).number()); err != nil || n < -1 || n > 255 {
		return errors.New("it must be tcp, udp, icmp, icmpv6, all or a protocol's number")
	}
	return nil
}

// traffic is a protocol and its ports, in canonical form.
type traffic struct {
	protocol string
	from, to int32
}

func trafficOf(p protocol, from, to int32) traffic {
	if !p.hasPorts() {
		from, to = 0, 0
	}
	return traffic{p.canonical(), from, to}
}

// grant is the unit that AWS keeps of a group's rules: some traffic, with one peer.
type grant struct {
	traffic
	// peer is an address range, a prefix list's id or a group's bare id.
	peer string
}

// grantDetails is what goes with a grant but does not tell it from another.
type grantDetails struct {
	description string
	account     string // The owner of a peer group, if it is named.
}

type grants map[grant]grantDetails

// add takes a peer in any spelling.
func (all grants) add(t traffic, peer, description string) {
	account, _ := groupReference(peer).split()
	all[grant{t, canonicalPeer(peer)}] = grantDetails{description, account}
}

func (all grants) equal(other grants) bool {
	return maps.EqualFunc(all, other, func(a, b grantDetails) bool { return a.description == b.description })
}

// groupReference is a security group's id, with or without "ACCOUNT/" before it.
// AWS takes another account's group by its bare id too, and reports it with the owner.
type groupReference string

func (r groupReference) split() (account, id string) {
	account, id, qualified := strings.Cut(string(r), "/")
	if !qualified || kindOfPeer(string(r)) != groupPeer {
		return "", string(r)
	}
	return account, id
}

// Same implements model.Comparer.
func (groupReference) Same(a, b string) bool { return canonicalPeer(a) == canonicalPeer(b) }

type peerKind int

const (
	ipv4Peer peerKind = iota
	ipv6Peer
	prefixListPeer
	groupPeer
)

func kindOfPeer(peer string) peerKind {
	switch {
	case strings.HasPrefix(peer, "pl-"):
		return prefixListPeer
	case strings.Contains(peer, "sg-"):
		return groupPeer
	case strings.Contains(peer, ":"):
		return ipv6Peer
	case strings.Contains(peer, "/"):
		return ipv4Peer
	}
	return groupPeer
}

// canonicalPeer is the spelling in which peers are compared.
func canonicalPeer(peer string) string {
	_, bare := groupReference(peer).split()
	return canonicalRange(bare)
}

// spellPeer is a peer as the official provider records it: with its account, if that is not the owner of the rule.
func spellPeer(owner, account, peer string) string {
	if account == "" || account == owner {
		return peer
	}
	return account + "/" + peer
}

func grantsOf(g types.SecurityGroup, way direction) grants {
	permissions, all := g.IpPermissions, grants{}
	if way == egress {
		permissions = g.IpPermissionsEgress
	}
	for _, p := range permissions {
		t := trafficOf(protocol(aws.ToString(p.IpProtocol)), aws.ToInt32(p.FromPort), aws.ToInt32(p.ToPort))
		add := func(peer, description *string) {
			all.add(t, aws.ToString(peer), aws.ToString(description))
		}
		for _, r := range p.IpRanges {
			add(r.CidrIp, r.Description)
		}
		for _, r := range p.Ipv6Ranges {
			add(r.CidrIpv6, r.Description)
		}
		for _, list := range p.PrefixListIds {
			add(list.PrefixListId, list.Description)
		}
		for _, pair := range p.UserIdGroupPairs {
			add(new(spellPeer(aws.ToString(g.OwnerId), aws.ToString(pair.UserId), aws.ToString(pair.GroupId))), pair.Description)
		}
	}
	return all
}

func grantOfRule(r types.SecurityGroupRule) grant {
	peer := canonicalRange(aws.ToString(cmp.Or(r.CidrIpv4, r.CidrIpv6, r.PrefixListId)))
	if other := r.ReferencedGroupInfo; other != nil && peer == "" {
		peer = aws.ToString(other.GroupId)
	}
	return grant{trafficOf(protocol(aws.ToString(r.IpProtocol)), aws.ToInt32(r.FromPort), aws.ToInt32(r.ToPort)), peer}
}

func (all grants) sorted() []grant {
	return slices.SortedFunc(maps.Keys(all), func(a, b grant) int {
		return cmp.Or(cmp.Compare(a.protocol, b.protocol), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to), cmp.Compare(a.peer, b.peer))
	})
}

func (all grants) peers() (peers []string) {
	for g := range all {
		peers = append(peers, g.peer)
	}
	return peers
}

func (all grants) permissions() (permissions []types.IpPermission) {
	for _, g := range all.sorted() {
		p, description := types.IpPermission{IpProtocol: &g.protocol}, model.Optional(all[g].description)
		if protocol(g.protocol).hasPorts() {
			p.FromPort, p.ToPort = &g.from, &g.to
		}
		switch kindOfPeer(g.peer) {
		case ipv4Peer:
			p.IpRanges = []types.IpRange{{CidrIp: &g.peer, Description: description}}
		case ipv6Peer:
			p.Ipv6Ranges = []types.Ipv6Range{{CidrIpv6: &g.peer, Description: description}}
		case prefixListPeer:
			p.PrefixListIds = []types.PrefixListId{{PrefixListId: &g.peer, Description: description}}
		case groupPeer:
			p.UserIdGroupPairs = []types.UserIdGroupPair{{GroupId: &g.peer, UserId: model.Optional(all[g].account), Description: description}}
		}
		permissions = append(permissions, p)
	}
	return permissions
}

func authorize(c *native.Call, groupID string, way direction, all grants, tags map[string]string) (rules []types.SecurityGroupRule, err error) {
	specifications := tagSpecifications(types.ResourceTypeSecurityGroupRule, tags)
	err = retry.Do(c, func() error {
		if way == egress {
			out, err := Client(c).AuthorizeSecurityGroupEgress(c,
				&ec2.AuthorizeSecurityGroupEgressInput{GroupId: &groupID, IpPermissions: all.permissions(), TagSpecifications: specifications})
			if err == nil {
				rules = out.SecurityGroupRules
			}
			return err
		}
		out, err := Client(c).AuthorizeSecurityGroupIngress(c,
			&ec2.AuthorizeSecurityGroupIngressInput{GroupId: &groupID, IpPermissions: all.permissions(), TagSpecifications: specifications})
		if err == nil {
			rules = out.SecurityGroupRules
		}
		return err
	}, whileNew(c, append(all.peers(), groupID)...)...)
	return rules, retry.IgnoreRepeat(err, "InvalidPermission.Duplicate")
}

// revoke removes grants, or rules by their ids.
func revoke(c *native.Call, groupID string, way direction, all grants, ruleIDs ...string) (err error) {
	c.Touch(withdrawal(groupID))
	if way == egress {
		_, err = Client(c).RevokeSecurityGroupEgress(c,
			&ec2.RevokeSecurityGroupEgressInput{GroupId: &groupID, IpPermissions: all.permissions(), SecurityGroupRuleIds: ruleIDs})
	} else {
		_, err = Client(c).RevokeSecurityGroupIngress(c,
			&ec2.RevokeSecurityGroupIngressInput{GroupId: &groupID, IpPermissions: all.permissions(), SecurityGroupRuleIds: ruleIDs})
	}
	return retry.IgnoreRepeat(err, "InvalidPermission.NotFound", notFound["sgr"])
}

const permissionNotFound = "InvalidPermission.NotFound"

// revokeAll copes with grants that are gone already, one of which fails a whole call.
func revokeAll(c *native.Call, groupID string, way direction, all grants) error {
	if len(all) == 0 {
		return nil
	}
	err := revoke(c, groupID, way, all)
	if len(all) == 1 || !retry.Is(err, permissionNotFound) {
		return retry.Ignore(err, permissionNotFound)
	}
	for g, details := range all {
		if err := revokeAll(c, groupID, way, grants{g: details}); err != nil {
			return err
		}
	}
	return nil
}

func redescribe(c *native.Call, groupID string, way direction, all grants) (err error) {
	switch {
	case len(all) == 0:
	case way == egress:
		_, err = Client(c).UpdateSecurityGroupRuleDescriptionsEgress(c,
			&ec2.UpdateSecurityGroupRuleDescriptionsEgressInput{GroupId: &groupID, IpPermissions: all.permissions()})
	default:
		_, err = Client(c).UpdateSecurityGroupRuleDescriptionsIngress(c,
			&ec2.UpdateSecurityGroupRuleDescriptionsIngressInput{GroupId: &groupID, IpPermissions: all.permissions()})
	}
	return err
}

// setGrants touches only what differs, so that traffic that stays allowed is never cut.
func setGrants(c *native.Call, groupID string, way direction, old, wanted grants) error {
	removed, added, reworded := maps.Clone(old), grants{}, grants{}
	for g, details := range wanted {
		if before, had := old[g]; !had {
			added[g] = details
		} else if before.description != details.description {
			reworded[g] = details
		}
		delete(removed, g)
	}
	if err := retry.Do(c, func() error { return revokeAll(c, groupID, way, removed) }, whileNew(c, groupID)...); err != nil {
		return err
	}
	if len(added) > 0 {
		if _, err := authorize(c, groupID, way, added, nil); err != nil {
			return err
		}
	}
	err := redescribe(c, groupID, way, reworded)
	if !retry.Withheld(err) {
		return err
	}
	// The official provider rewords a rule by making it anew, so a policy written for it may allow nothing else.
	if err := revokeAll(c, groupID, way, reworded); err != nil {
		return err
	}
	_, err = authorize(c, groupID, way, reworded, nil)
	return err
}
