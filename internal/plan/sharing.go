package plan

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/addr"
	"berth/internal/diag"
	"berth/internal/mark"
	"berth/internal/provider"
	"berth/internal/relate"
	"berth/internal/schema"
)

// group is every record, present and planned, of one remote object. A replaced instance
// that keeps its identity is both leaving and coming.
type group struct {
	shareable                bool
	staying, leaving, coming []*entry
	// source is a holder of the object that exists, if that object outlives the plan and can be joined.
	source *entry
}

// Identity names the remote object that a value describes, or is empty if facts cannot tell.
func Identity(facts relate.TypeFacts, c *Change, value cty.Value) string {
	if facts.Identity == nil || value.IsNull() {
		return ""
	}
	o := &relate.Object{Addr: c.Addr.Instance, Type: c.Addr.Type, Place: c.Place, Value: mark.Strip(value)}
	name := facts.Identity(o)
	if name == "" {
		return ""
	}
	return c.Provider.Provider.String() + " " + c.Place.Account + " " + name
}

// loadBystanders loads what a partial plan leaves out but must count: other holders of what it creates or deletes.
func (r *round) loadBystanders() {
	if !r.Partial() || r.failed() {
		return
	}
	types := map[string]bool{}
	for _, e := range r.entries {
		types[e.Addr.Type] = types[e.Addr.Type] || e.Action != NoOp && r.factsOf(e).Identity != nil
	}
	var group sync.WaitGroup
	for at := range r.moved.Objects {
		if at.Mode != addr.Managed || !types[at.Type] || r.entry(at) != nil {
			continue
		}
		group.Go(func() {
			other := r.loadAlone(at)
			if r.report(r.placeAt(at, other.diags)); other.exists() {
				value := other.current.Value
				r.add(&entry{handle: other.handle, record: other, config: cty.NilVal, unlisted: true, bystander: true,
					Change: &Change{Addr: at, Provider: other.handle.Block.Addr, Action: NoOp, Before: value, After: value}})
			}
		})
	}
	group.Wait()
}

func (r *round) sortedGroups() []*group {
	var groups []*group
	for _, identity := range slices.Sorted(maps.Keys(r.groups)) {
		groups = append(groups, r.groups[identity])
	}
	return groups
}

// share groups the entries by identity, and decides for each group whether its object lives on.
func (r *round) share() {
	r.groups = map[string]*group{}
	for _, e := range r.sorted {
		facts := r.factsOf(e)
		if e.Addr.Mode != addr.Managed || facts.Identity == nil || e.handle == nil {
			continue
		}
		groupOf := func(identity string) *group {
			if r.groups[identity] == nil {
				r.groups[identity] = &group{shareable: facts.Shareable}
			}
			return r.groups[identity]
		}
		e.OldIdentity, e.NewIdentity = Identity(facts, e.Change, e.Before), Identity(facts, e.Change, e.After)
		if e.OldIdentity != "" {
			if g := groupOf(e.OldIdentity); e.Action == Delete || e.Action == Replace {
				g.leaving = append(g.leaving, e)
			} else {
				g.staying = append(g.staying, e) // To forget an object is to ask for it to be kept.
			}
		}
		if e.NewIdentity != "" && (e.Action == Create || e.Action == Replace) {
			g := groupOf(e.NewIdentity)
			g.coming = append(g.coming, e)
		} else if r.hint(e.Addr.Instance).join != nil {
			r.revise(e.Addr.Instance, "").join = nil
		}
	}
	for _, g := range r.sortedGroups() {
		if g.shareable {
			r.settleGroup(g)
		}
	}
}

// renewing finds a holder whose change needs the object itself to be deleted and made again.
func (r *round) renewing(g *group) *entry {
	for _, e := range g.leaving {
		if e.Action == Replace && e.NewIdentity == e.OldIdentity || r.hint(e.Addr.Instance).recreate {
			return e
		}
	}
	if len(g.staying) > 0 || len(g.leaving) == 0 {
		return nil
	}
	for _, e := range g.coming {
		if trial, diags := Propose(e.handle, nil, Advice{}, g.leaving[0].record.current, e.config); diags.HasErrors() || len(trial.Replace) > 0 {
			return e
		}
	}
	return nil
}

func (r *round) settleGroup(g *group) {
	holders := slices.Concat(g.staying, g.leaving)
	if cause := r.renewing(g); cause != nil {
		for _, e := range g.staying {
			if e.instance != nil && !r.hint(e.Addr.Instance).recreate {
				r.revise(e.Addr.Instance, "It is the same object as "+cause.Addr.String()+", which is replaced.").recreate = true
			}
		}
	} else if len(holders) > 0 && len(g.staying)+len(g.coming) > 0 {
		g.source = holders[0]
	}

	var joined *record
	if position := slices.IndexFunc(holders, func(e *entry) bool { return e.record != nil }); g.source != nil && position >= 0 {
		joined = holders[position].record
	}
	for i, e := range g.coming {
		if r.hint(e.Addr.Instance).join != joined {
			r.revise(e.Addr.Instance, "").join = joined
		}
		if g.source != nil {
			e.Joins = &g.source.Addr.Instance
		} else if i > 0 {
			e.Joins = &g.coming[0].Addr.Instance
		}
	}
	for i, e := range g.leaving {
		if g.source != nil {
			e.KeptBy = &slices.Concat(g.staying, g.coming)[0].Addr.Instance
			// Its release waits for a newcomer, whose own release may wait for this instance in turn.
			e.CreateFirst = e.CreateFirst || e.Action == Replace && len(g.staying) == 0
		} else if i > 0 {
			e.DeletedWith = &g.leaving[0].Addr.Instance
		}
	}
}

// checkGroups refuses what cannot be done to one object, and warns when sharing first arises.
func (r *round) checkGroups() {
	var newlyShared []string
	for _, g := range r.sortedGroups() {
		declared := slices.DeleteFunc(slices.Concat(g.staying, g.coming), func(e *entry) bool { return e.instance == nil })
		switch {
		case !g.shareable && len(g.coming) > 0 && len(g.staying)+len(g.coming) > 1:
			r.report(r.both(g.coming[len(g.coming)-1], slices.Concat(g.staying, g.coming)[0], nil, "Two resources have the same name",
				"There can be only one such object. Give one of them another name."))
		case g.shareable && g.source == nil && len(g.staying) > 0 && !r.failed():
			r.report(r.both(g.leaving[0], g.staying[0], nil, "A shared object cannot be replaced in part",
				"They are one object, and this plan replaces the first but leaves the second as it is. Let the plan cover both."))
		case g.source == nil && len(g.coming) > 0:
			r.checkCreateFirst(g)
		}
		if !g.shareable || len(declared) < 2 {
			continue
		}
		for _, e := range declared[1:] {
			if name := r.difference(declared[0], e); name != "" {
				r.report(r.both(e, declared[0], cty.GetAttrPath(name), "Declarations of a shared object differ",
					"They name the same object, but disagree on "+name+". Make them agree, or give each its own name."))
			}
		}
		holders := slices.Concat(g.staying, g.leaving)
		if len(slices.DeleteFunc(holders, func(e *entry) bool { return e.ImportID != "" })) < 2 {
			newlyShared = append(newlyShared, "  - "+declared[0].Addr.String()+" and "+others(declared[1:]))
		}
	}
	if len(newlyShared) > 0 {
		r.report(diag.Warning("Some objects are declared more than once",
			"berth makes each of these once, and deletes it with its last holder. Terraform and OpenTofu would delete it with the first holder that goes.\n\n%s", strings.Join(newlyShared, "\n")))
	}
}

func others(entries []*entry) string {
	if len(entries) == 1 {
		return entries[0].Addr.String()
	}
	return entries[0].Addr.String() + ", and more"
}

func (r *round) checkCreateFirst(g *group) {
	for _, e := range g.leaving {
		if e.Action == Replace && e.CreateFirst && e.NewIdentity == e.OldIdentity {
			r.report(e.instance.Place(diag.Error("The replacement would collide with the object that it replaces",
				"%s is to be created before the old one is destroyed, because of create_before_destroy on it or on something that depends on it. "+
					"But it keeps its name, and two cannot have one name. Change the name too, use a name prefix, or drop create_before_destroy.", e.Addr)))
		}
	}
}

// both is an error about two entries, which shows an argument of each.
func (r *round) both(e, other *entry, path cty.Path, summary, detail string) hcl.Diagnostics {
	diags := diag.Error(summary, "This concerns %s and %s. %s", e.Addr, other.Addr, detail)
	for i, one := range []*entry{e, other} {
		if block := r.Program.Tree.Resource(one.Addr.Block); block != nil && i == 0 {
			diags = diag.At(diag.Locate(block.Body, block.Range, path), diags)
		} else if block != nil {
			diags = diag.WithRelated(diags, diag.Locate(block.Body, block.Range, path))
		}
	}
	return diag.About(e.Addr, diags)
}

// difference names an attribute on which two declarations certainly disagree, by meaning.
func (r *round) difference(a, b *entry) string {
	first, second := mark.Strip(a.After), mark.Strip(b.After)
	if first.RawEquals(second) {
		return ""
	}
	// The provider keeps the prior's spelling where the configuration means the same.
	respelled, diags := Propose(b.handle, b.instance.Config, b.Advice, provider.Object{Value: schema.UnknownAsNull(first)}, b.config)
	if diags.HasErrors() {
		respelled.Value = second
	}
	return Disagreement(first, second, mark.Strip(respelled.Value))
}

// Disagreement names the first attribute that is known in an object and in each of the others, and equal in none.
func Disagreement(object cty.Value, others ...cty.Value) string {
	for _, name := range slices.Sorted(maps.Keys(object.Type().AttributeTypes())) {
		value := object.GetAttr(name)
		agrees := func(other cty.Value) bool {
			theirs := other.GetAttr(name)
			return !theirs.IsWhollyKnown() || Equal(value, theirs) || schema.Empty(value) && schema.Empty(theirs)
		}
		if value.IsWhollyKnown() && !slices.ContainsFunc(others, agrees) {
			return name
		}
	}
	return ""
}

// holders lists the records of each shareable object, for the apply to count.
func (r *round) holders() map[string][]addr.Object {
	holders := map[string][]addr.Object{}
	for identity, g := range r.groups {
		for _, e := range slices.Concat(g.staying, g.leaving) {
			if g.shareable {
				holders[identity] = append(holders[identity], e.Addr)
			}
		}
	}
	return holders
}
