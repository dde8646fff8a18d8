package ec2

import (
	"errors"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

// grantArguments are those that say what a permission allows, and that an update can change.
var grantArguments = []string{"protocol", "from_port", "to_port", "cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "self"}

// planPermission edits a rule in place, where the official provider replaces it. A replacement would cut the traffic
// of the peers that stay, or with create_before_destroy would be refused as their duplicate.
func planPermission(d *native.Diff, old, p *permission) {
	if old == nil {
		return
	}
	if d.Known(grantArguments...) && slices.Equal(old.grants().sorted(), p.grants().sorted()) {
		// Peers in another order, or ports that the protocol has no use for, are no change.
		for _, name := range grantArguments {
			if d.Configured(name) && name != "self" {
				d.Keep(name)
			}
		}
		if !d.Changed("self") {
			return
		}
	}
	// State may hold the group's own id as the source of a rule with self, and keeps a source that is no longer written.
	if ownSource := p.Self && old.Self; old.sourceGroup() != "" && !ownSource && !d.Configured("source_security_group_id") {
		d.Unknown("source_security_group_id")
		d.Replace("source_security_group_id")
	}
	d.Unknown("id", "security_group_rule_id") // The id is a checksum of the rule.
}

// updatePermission adds before it revokes, and leaves alone the grants that stay.
func updatePermission(c *native.Call, old, p *permission) error {
	wanted := p.grants()
	if !c.Changed(grantArguments...) {
		return redescribe(c, p.SecurityGroupID, p.Type, wanted)
	}
	// An update that was cut off may have added some grants already.
	rules, err := rulesGranting(c, p.SecurityGroupID, p.Type, wanted)
	if err != nil && !errors.Is(err, native.ErrGone) {
		return err
	}
	added, reworded, removed := maps.Clone(wanted), grants{}, old.grants()
	for _, r := range rules {
		delete(added, grantOfRule(r))
		if aws.ToString(r.Description) != p.Description {
			reworded[grantOfRule(r)] = wanted[grantOfRule(r)]
		}
	}
	maps.DeleteFunc(removed, func(g grant, _ grantDetails) bool { _, stays := wanted[g]; return stays })

	if err := redescribe(c, p.SecurityGroupID, p.Type, reworded); err != nil {
		return err
	}
	made, err := p.exchange(c, added, removed)
	if err != nil {
		return err
	}
	p.ID, p.RuleID = p.officialID(), ""
	if rules = append(rules, made...); len(rules) == 1 {
		p.RuleID = aws.ToString(rules[0].SecurityGroupRuleId)
	}
	c.Filled()
	return nil
}

// exchange puts some grants in the place of others, and gives the rules that it has made.
func (p *permission) exchange(c *native.Call, added, removed grants) (made []types.SecurityGroupRule, err error) {
	if len(added) > 0 {
		made, err = authorize(c, p.SecurityGroupID, p.Type, added, nil)
	}
	if retry.Is(err, "RulesPerSecurityGroupLimitExceeded") && len(removed) >= len(added) {
		// The group has no room for both.
		if err := revokeAll(c, p.SecurityGroupID, p.Type, removed); err != nil {
			return nil, err
		}
		return authorize(c, p.SecurityGroupID, p.Type, added, nil)
	}
	if err != nil {
		return nil, err
	}
	if err := revokeAll(c, p.SecurityGroupID, p.Type, removed); err != nil {
		// State keeps the old grants, so the new ones must not stay open with no record.
		return nil, errors.Join(err, revokeAll(c, p.SecurityGroupID, p.Type, added))
	}
	return made, nil
}
