package facts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/facts/attr"
	"berth/internal/aws/facts/link"
	"berth/internal/relate"
)

// replaceWhatIsInUse finds an order for replacing something that AWS will not delete while it has users.
// With a new name, the new one comes first. With the same name, its users must let go for a while.
func (d draft) replaceWhatIsInUse() {
	for _, old := range d.before.OfType(append([]string{"aws_security_group", "aws_launch_configuration"}, link.TargetGroups...)...) {
		next := d.after.At(old.Addr)
		if old.Action != relate.Replace || next == nil || next.CreateFirst {
			continue
		}
		name := attr.Config(next).Get("name")
		renamed := name.Null() || !name.Unknown() && !strings.EqualFold(name.Text(), attr.Of(old).Get("name").Text())
		if renamed && d.inUse(old) && d.CreateFirst(old, "It is in use, so the new one is made first and its users are moved.") {
			continue
		}
		if old.Type == "aws_security_group" {
			d.vacateSecurityGroup(old)
		} else {
			d.vacateTargetGroup(old)
		}
	}
}

var (
	forwarders    = []*relate.Link{link.ListenerTargetGroup, link.RuleTargetGroup}
	firewallUsers = []*relate.Link{link.ServiceFirewall, link.BalancerFirewall, link.IngressPeer, link.EgressPeer, link.RulePeer}
)

// inUse is true of a security group even with no known user: instances and databases hold one too.
func (d draft) inUse(o *relate.Object) bool {
	return o.Type == "aws_security_group" || slices.ContainsFunc(append([]*relate.Link{link.GroupConfiguration}, forwarders...), func(l *relate.Link) bool {
		return slices.Contains(l.To.Types, o.Type) && len(d.before.Users(o, l)) > 0
	})
}

func (d draft) vacateTargetGroup(group *relate.Object) {
	for _, l := range forwarders {
		for _, user := range d.before.Users(group, l) {
			if !slices.Contains(l.To.Types, group.Type) || user.Action == relate.Delete {
				continue
			}
			reason := fmt.Sprintf("%s keeps its name, so it must be deleted before its replacement exists.", group.Addr)
			if protocol := attr.Of(group).Get("protocol").Text(); protocol != "" && !strings.HasPrefix(protocol, "HTTP") {
				d.Recreate(user, reason) // Only an application load balancer can answer by itself.
				d.Downtime(user, "Connections are refused until it is made again. Give the target group a new name, or a name_prefix, to avoid this.")
				continue
			}
			d.Detach(user, l.Argument, unavailable(user.Value.GetAttr(l.Argument).Type().ElementType()))
			d.Note(user, reason)
			d.Downtime(user, "It answers 503 until the new target group has healthy targets. Give the target group a new name, or a name_prefix, to avoid this.")
		}
	}
}

// unavailable is a list of one action, which answers 503.
func unavailable(action cty.Type) cty.Value {
	response := blank(action.AttributeType("fixed_response").ElementType())
	response["content_type"], response["status_code"] = cty.StringVal("text/plain"), cty.StringVal("503")
	attrs := blank(action)
	attrs["type"], attrs["fixed_response"] = cty.StringVal("fixed-response"), cty.ListVal([]cty.Value{cty.ObjectVal(response)})
	return cty.ListVal([]cty.Value{cty.ObjectVal(attrs)})
}

func blank(object cty.Type) map[string]cty.Value {
	attrs := map[string]cty.Value{}
	for name, ty := range object.AttributeTypes() {
		if attrs[name] = cty.NullVal(ty); ty.IsListType() {
			attrs[name] = cty.ListValEmpty(ty.ElementType())
		}
	}
	return attrs
}

func (d draft) vacateSecurityGroup(group *relate.Object) {
	reason := fmt.Sprintf("%s keeps its name, so it must be deleted before its replacement exists.", group.Addr)
	for _, l := range firewallUsers {
		for _, user := range d.before.Users(group, l) {
			switch {
			case user.Action != relate.Update:
			case l == link.RulePeer:
				d.Recreate(user, reason)
			case l == link.IngressPeer || l == link.EgressPeer:
				d.Detach(user, l.Argument, d.withoutPeers(user.Value.GetAttr(l.Argument)))
				d.Note(user, reason)
			default:
				if interim, ok := d.withoutGroups(user, l, group); ok {
					d.Detach(user, l.Argument, interim)
					d.Note(user, reason)
					d.Downtime(user, "It is without that security group for a while, so the traffic that the group allows is cut. Give the group a new name, or a name_prefix, to avoid this.")
				}
			}
		}
	}
}

// remaining drops, from a set of ids, the security groups that are deleted before their replacements exist.
func (d draft) remaining(ids cty.Value) (kept []cty.Value) {
	doomed := slices.DeleteFunc(d.before.OfType("aws_security_group"), func(o *relate.Object) bool { return o.Action != relate.Replace || o.CreateFirst })
	for _, id := range (attr.Value{Value: ids}).Each() {
		if !slices.ContainsFunc(doomed, func(o *relate.Object) bool { return attr.Of(o).Get("id").Text() == id.Text() }) {
			kept = append(kept, id.Value)
		}
	}
	return kept
}

// withoutGroups is an argument without the doomed groups. A user must have a group, so its VPC's default one stands in.
func (d draft) withoutGroups(user *relate.Object, l *relate.Link, group *relate.Object) (interim cty.Value, ok bool) {
	ok = true
	whole, _ := cty.Transform(user.Value, func(path cty.Path, v cty.Value) (cty.Value, error) { // The callback returns no error.
		if !path.HasPrefix(cty.GetAttrPath(l.Argument)) || path[len(path)-1] != (cty.GetAttrStep{Name: "security_groups"}) {
			return v, nil
		}
		kept := d.remaining(v)
		if len(kept) == 0 {
			standIn := attr.Value{Value: group.Fetch("aws_vpc", attr.Of(group).Get("vpc_id").Text())}.Get("default_security_group_id").Text()
			kept, ok = []cty.Value{cty.StringVal(standIn)}, standIn != ""
		}
		return cty.SetVal(kept), nil
	})
	return whole.GetAttr(l.Argument), ok
}

// withoutPeers is a set of inline rules without those that name a doomed group.
func (d draft) withoutPeers(rules cty.Value) cty.Value {
	kept := slices.DeleteFunc(rules.AsValueSlice(), func(rule cty.Value) bool {
		peers := rule.GetAttr("security_groups")
		return !peers.IsNull() && len(d.remaining(peers)) < peers.LengthInt()
	})
	if len(kept) == 0 {
		return cty.SetValEmpty(rules.Type().ElementType())
	}
	return cty.SetVal(kept)
}
