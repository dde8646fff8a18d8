package apply

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/mark"
	"berth/internal/lang/schema"
	"berth/internal/provider"
	"berth/internal/state"
)

func withInterim(c *plan.Change, object cty.Value) cty.Value {
	attrs := mark.Strip(object).AsValueMap()
	maps.Copy(attrs, c.Interim)
	return cty.ObjectVal(attrs)
}

// linger makes an update but for the interim values. What reads the object sees it as it will be.
func (p *putting) linger(prior provider.Object, planned provider.Planned) hcl.Diagnostics {
	final := planned.Value
	planned.Value = p.handle.Marked(withInterim(p.change, final), mark.Sensitive.Paths(final))
	diags := p.call(prior, planned)
	p.lingering, p.value = p.value, final
	return diags
}

// detach is an update's second step. It gives an object its interim values, so that what it uses
// can be deleted before its put, or it takes them away after a put that has lingered.
func (s *step) detach() (ok bool, diags hcl.Diagnostics) {
	c, put := s.change, s.puts[s.change.Addr.Instance]
	from, to := c.Before, withInterim(c, c.Before)
	if c.CreateFirst {
		from, to = put.lingering, put.value
	}
	put.detached, diags = s.alter(from, to, func() {
		s.begin()
		s.tell(plan.Waiting, "letting go of an object that it no longer uses")
		if !c.CreateFirst { // From here on it may have let go, whatever the call returns.
			s.mu.Lock()
			defer s.mu.Unlock()
			s.letGo = append(s.letGo, put)
		}
	})
	return put.detached != nil, diag.About(c.Addr, diags)
}

// reattach puts back what has let go for an update that never came, so that an apply which fails or is interrupted
// does not leave its downtime behind.
func (a *applier) reattach() {
	for _, put := range slices.Backward(a.letGo) {
		c := put.change
		if put.value != cty.NilVal || !put.began.IsZero() && !a.isDetached(put) {
			continue
		}
		put.Broker = a.Broker.Until(nil)
		outcome := diag.Warning("An object was put back as it was", "It had let go of another for a replacement that did not finish.")
		if diags := put.putBack(); diags.HasErrors() {
			outcome = diag.Warning("An object is left without what it uses",
				"It let go of another for a replacement that did not finish, and could not be put back, "+
					"so it may be out of service until an apply succeeds. %s", diags[0].Detail)
		}
		a.report(diag.About(c.Addr, outcome))
	}
}

// isDetached reports whether a put that failed has left the object as the interim step did.
func (a *applier) isDetached(put *step) bool {
	shape, _ := a.Broker.Schema(put.change.Type())
	now, err := a.records.object(put.change.Addr).Value(shape)
	if err != nil || put.detached == nil {
		return true
	}
	for name := range put.change.Interim {
		if !plan.Equal(now.GetAttr(name), put.detached.Value.GetAttr(name)) {
			return false
		}
	}
	return true
}

// putBack undoes the interim values. It does not go by what the interim step returned: a call whose answer
// was lost has taken effect though it failed, and AWS may not show that yet.
func (s *step) putBack() hcl.Diagnostics {
	_, diags := s.alter(withInterim(s.change, s.change.Before), s.change.Before, func() {})
	// The run has said so if the journal is broken, and the state that it saves holds the result anyway.
	return slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool { return d.Summary == journalFailure })
}

// alter updates the step's object with no new plan, and records it. The result is nil if the provider gave none.
func (s *step) alter(from, to cty.Value, started func()) (*provider.Object, hcl.Diagnostics) {
	c, stored := s.change, s.records.object(s.change.Addr)
	h, diags := s.Broker.HandleAt(s.evaluator, c.Provider, c.Addr.Resource)
	if h == nil {
		return nil, diags
	}
	h.Status = func(text string) { s.tell(plan.Waiting, text) }
	result, diags := h.Apply(provider.ApplyRequest{
		Prior: from, Planned: provider.Object{Value: to, Private: stored.Private}, Config: planner.WithoutResults(h.Schema.Block, mark.Strip(to)),
		Token: randomHex(16),
	}, func() hcl.Diagnostics { started(); return nil })
	if result.Value == cty.NilVal || result.Value.IsNull() {
		return nil, diags
	}
	result.Value = h.Marked(schema.UnknownAsNull(result.Value), mark.Sensitive.Paths(from))
	record, err := stored.WithValue(h.Schema, result.Value, c.Unrecognized)
	if err != nil {
		return &result, append(diags, diag.From("Cannot record the object", err)...)
	}
	return &result, append(diags, s.records.commit(state.Entry{Edits: []state.Edit{{At: c.Addr, Object: record}}})...)
}
