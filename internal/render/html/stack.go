package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
	"berth/internal/lang/mark"
	"berth/internal/provider/relate"
	"berth/internal/render/graph"
)

// tiers gives the column of the picture that a type is in, or zero.
type tiers func(typeName string) relate.Tier

// entrance is the services that are reached through the same listeners.
type entrance struct {
	Balancers, Listeners []*object
	Lanes                []lane
	// Quiet holds the lanes in which nothing happens, where they are too many to show unasked.
	Quiet []lane
}

// lane is the way to one service.
type lane struct{ Rules, TargetGroups, Service, Tasks []*object }

func (l lane) quiet() bool {
	return !slices.ContainsFunc(slices.Concat(l.Rules, l.TargetGroups, l.Service, l.Tasks), func(o *object) bool { return o.ID != "" })
}

// maxQuiet is how many unchanged services are shown without a click.
const maxQuiet = 6

// stack finds the links between a plan's objects, which it knows by position.
type stack struct {
	tierOf  tiers
	changes []*plan.Change
	needs   [][]int
	members map[relate.Tier][]int
	named   map[string][]int
}

func picture(p *plan.Plan, objects []*object, tierOf tiers) (entrances []*entrance) {
	s := stack{tierOf: tierOf, changes: p.Changes, needs: graph.Needs(p), members: map[relate.Tier][]int{}, named: map[string][]int{}}
	for i, c := range p.Changes {
		if t := s.tierOf(c.Addr.Type); t != 0 && c.Addr.Mode == addr.Managed {
			s.members[t] = append(s.members[t], i)
			for _, name := range names(c, t) {
				s.named[name] = append(s.named[name], i)
			}
		}
	}
	ruled, defaulted := s.users(relate.ListenerRuleTier, "action"), s.users(relate.ListenerTier, "default_action")
	pick := func(positions []int) (picked []*object) {
		for _, at := range distinct(positions) {
			picked = append(picked, objects[at])
		}
		return picked
	}
	byWay := map[string]*entrance{}
	for _, service := range s.members[relate.ServiceTier] {
		groups := s.follow("load_balancer", relate.TargetGroupTier, service)
		var via, doors []int
		for _, group := range groups {
			via, doors = append(via, ruled[group]...), append(doors, defaulted[group]...)
		}
		doors = distinct(append(doors, s.follow("listener_arn", relate.ListenerTier, via...)...))
		front := s.follow("load_balancer_arn", relate.LoadBalancerTier, doors...)
		if len(groups) == 0 { // A Classic load balancer has no listeners of its own.
			front = s.follow("load_balancer", relate.ClassicLoadBalancerTier, service)
		}
		way := fmt.Sprint(front, doors)
		if byWay[way] == nil {
			byWay[way] = &entrance{Balancers: pick(front), Listeners: pick(doors)}
			entrances = append(entrances, byWay[way])
		}
		tasks := s.follow("task_definition", relate.TaskTier, service)
		byWay[way].Lanes = append(byWay[way].Lanes, lane{pick(via), pick(groups), pick([]int{service}), pick(tasks)})
	}
	for _, e := range entrances {
		if quiet := slices.DeleteFunc(slices.Clone(e.Lanes), func(l lane) bool { return !l.quiet() }); len(quiet) > maxQuiet {
			e.Lanes, e.Quiet = slices.DeleteFunc(e.Lanes, lane.quiet), quiet
		}
	}
	return entrances
}

func distinct(positions []int) []int { return slices.Compact(slices.Sorted(slices.Values(positions))) }

// users maps each target group to the members of a tier that forward to it.
func (s stack) users(t relate.Tier, attribute string) map[int][]int {
	users := map[int][]int{}
	for _, user := range s.members[t] {
		for _, group := range s.follow(attribute, relate.TargetGroupTier, user) {
			users[group] = append(users[group], user)
		}
	}
	return users
}

// follow finds the members of a tier that an attribute names, before or after the change.
func (s stack) follow(attribute string, t relate.Tier, from ...int) (found []int) {
	for _, at := range from {
		before, after := get(s.changes[at].Before, attribute), get(s.changes[at].After, attribute)
		for _, text := range append(texts(before), texts(after)...) {
			found = append(found, s.named[text]...)
		}
		if !mark.Strip(after).IsWhollyKnown() {
			found = append(found, s.unborn(at, t)...)
		}
	}
	return distinct(slices.DeleteFunc(found, func(at int) bool { return s.tierOf(s.changes[at].Addr.Type) != t }))
}

// unborn finds what an unknown value will name: one of the new objects that the object with the value depends on.
// Dependencies are transitive, so of several, those count whose address is most like that object's.
func (s stack) unborn(from int, t relate.Tier) (found []int) {
	own, best := s.changes[from].Addr, 0
	for _, at := range s.needs[from] {
		c := s.changes[at]
		if s.tierOf(c.Addr.Type) != t || c.Addr.Mode != addr.Managed || c.Action != plan.Create && c.Action != plan.Replace {
			continue
		}
		likeness := 0
		for _, alike := range []bool{c.Addr.Module == own.Module, c.Addr.Key == own.Key, c.Addr.Name == own.Name} {
			likeness *= 2
			if alike {
				likeness++
			}
		}
		if likeness > best {
			best, found = likeness, nil
		}
		if likeness == best {
			found = append(found, at)
		}
	}
	return found
}

// names lists what other objects may call this one.
func names(c *plan.Change, tier relate.Tier) (names []string) {
	if tier == relate.ClassicLoadBalancerTier {
		names = texts(get(c.After, "name"))
	}
	for _, value := range []cty.Value{c.Before, c.After} {
		for _, attribute := range []string{"arn", "id", "arn_without_revision"} {
			names = append(names, texts(get(value, attribute))...)
		}
		for _, arn := range texts(get(value, "arn")) {
			if _, revision, isTask := strings.Cut(arn, ":task-definition/"); isTask {
				names = append(names, revision)
			}
		}
	}
	return names
}

// get gives an attribute, with the object's marks, or null.
func get(object cty.Value, name string) cty.Value {
	if object == cty.NilVal || object.IsNull() || !object.Type().IsObjectType() || !object.Type().HasAttribute(name) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return object.GetAttr(name)
}

// texts lists the known strings and numbers in a value, secret or not.
func texts(value cty.Value) (list []string) {
	for _, part := range cty.DeepValues(mark.Strip(value)) {
		switch {
		case !part.IsKnown() || part.IsNull():
		case part.Type() == cty.String && part.AsString() != "":
			list = append(list, part.AsString())
		case part.Type() == cty.Number:
			list = append(list, part.AsBigFloat().Text('f', -1))
		}
	}
	return list
}

// label is what an object is known by in the picture.
func label(c *plan.Change, tier relate.Tier) string {
	value := c.After
	if value.IsNull() {
		value = c.Before
	}
	shown := func(name string) string {
		if attribute := get(value, name); !attribute.ContainsMarked() {
			return strings.Join(texts(attribute), " ")
		}
		return ""
	}
	text := shown("name")
	switch tier {
	case relate.ListenerTier:
		text = strings.TrimSpace(shown("protocol") + " port " + shown("port"))
	case relate.ListenerRuleTier:
		text = shown("condition")
	case relate.TaskTier:
		text = shown("family")
	}
	return cmp.Or(text, c.Addr.String())
}
