package plan

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/addr"
	"berth/internal/relate"
)

// hint is what earlier rounds have decided about one instance. Hints change only between rounds.
type hint struct {
	recreate, deferred, createFirst bool
	adopt                           string  // The import id.
	join                            *record // The object that a new record will share.
	Advice
}

func (p *planner) hint(at addr.Instance) hint {
	if h := p.hints[at]; h != nil {
		return *h
	}
	return hint{}
}

// advice is a copy that one round's change may add to.
func (h hint) advice() Advice {
	a := h.Advice
	a.Waits, a.Notes = slices.Clone(a.Waits), slices.Clone(a.Notes)
	return a
}

// revise edits a hint, and asks for another round.
func (r *round) revise(at addr.Instance, reason string) *hint {
	if r.hints[at] == nil {
		r.hints[at] = &hint{}
	}
	h := r.hints[at]
	if r.revised = true; reason != "" && !slices.Contains(h.Notes, reason) {
		h.Notes = append(h.Notes, reason)
	}
	return h
}

// advisor turns a provider's advice into hints.
type advisor struct{ *round }

var _ relate.Advisor = advisor{}

// planned is the entry of an object that is in the plan, or nil.
func (a advisor) planned(o *relate.Object) *entry {
	if e := a.entries[o.Addr.Current()]; e != nil && !e.bystander {
		return e
	}
	return nil
}

func (a advisor) Recreate(o *relate.Object, reason string) {
	e := a.planned(o)
	switch {
	case e == nil || !e.record.exists() || a.hint(o.Addr).recreate:
	case e.Action == NoOp || e.Action == Update || e.KeptBy != nil:
		a.revise(o.Addr, reason).recreate = true
	}
}

func waitsFor(after []*relate.Object, reason string) (waits []Wait) {
	for _, other := range after {
		waits = append(waits, Wait{For: other.Addr, Reason: reason})
	}
	return waits
}

func (a advisor) Defer(o *relate.Object, after []*relate.Object, reason string) {
	if e := a.planned(o); e != nil && o.Addr.Mode == addr.Data {
		if e.Waits = append(e.Waits, waitsFor(after, "which it reads")...); e.Action != Read && !a.hint(o.Addr).deferred {
			a.revise(o.Addr, reason).deferred = true
		}
	}
}

func (a advisor) Touch(o *relate.Object, after []*relate.Object, reason string) {
	if e := a.planned(o); e != nil && e.instance != nil {
		if e.Waits = append(e.Waits, waitsFor(after, "which it follows")...); !e.Touched && (e.Action == NoOp || e.Action == Update) {
			a.revise(o.Addr, reason).Touched = true
		}
	}
}

// CreateFirst is not followed if something above the object is deleted first, since the two orders would cross.
func (a advisor) CreateFirst(o *relate.Object, reason string) {
	e := a.planned(o)
	if e == nil || e.Action != Replace || e.CreateFirst {
		return
	}
	if !slices.ContainsFunc(e.Order.Dependencies, func(block addr.Block) bool { return a.deletedFirst[block] }) {
		a.revise(o.Addr, reason).createFirst = true
	}
}

func (a advisor) Ignore(o *relate.Object, argument, reason string) {
	if e := a.planned(o); e != nil && e.instance != nil && !slices.Contains(a.hint(o.Addr).Ignored, argument) {
		h := a.revise(o.Addr, reason)
		h.Ignored = append(h.Ignored, argument)
	}
}

func (a advisor) Override(o *relate.Object, argument string, value cty.Value, reason string) {
	e := a.planned(o)
	if old, has := a.hint(o.Addr).Overrides[argument]; e != nil && e.instance != nil && (!has || !old.RawEquals(value)) {
		h := a.revise(o.Addr, reason)
		overrides := map[string]cty.Value{}
		maps.Copy(overrides, h.Overrides)
		overrides[argument], h.Overrides = value, overrides
	}
}

func (a advisor) Note(o *relate.Object, remark string) {
	if e := a.planned(o); e != nil && !slices.Contains(e.Notes, remark) {
		e.Notes = append(e.Notes, remark)
	}
}

func (a advisor) Downtime(o *relate.Object, remark string) {
	if e := a.planned(o); e != nil && !slices.Contains(e.Downtime, remark) {
		e.Downtime = append(e.Downtime, remark)
	}
}

func (a advisor) Wants(option string) bool { return slices.Contains(a.Request.Options, option) }
