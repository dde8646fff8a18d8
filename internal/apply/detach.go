package apply

import (
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/diag"
	"berth/internal/mark"
	"berth/internal/plan"
	"berth/internal/provider"
	"berth/internal/schema"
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
	c := s.change
	h, diags := s.Broker.HandleAt(s.evaluator, c.Provider, c.Addr.Resource)
	if h == nil {
		return false, diag.About(c.Addr, diags)
	}
	h.Status = func(text string) { s.tell(Waiting, text) }
	stored, put := s.records.object(c.Addr), s.puts[c.Addr.Instance]
	from, to := c.Before, withInterim(c, c.Before)
	if c.CreateFirst {
		from, to = put.lingering, put.value
	}
	result, diags := h.Apply(provider.ApplyRequest{
		Prior: from, Planned: provider.Object{Value: to, Private: stored.Private}, Config: plan.WithoutResults(h.Schema.Block, mark.Strip(to)),
	}, func() hcl.Diagnostics {
		s.begin()
		s.tell(Waiting, "letting go of an object that it no longer uses")
		return nil
	})
	if result.Value != cty.NilVal && !result.Value.IsNull() {
		result.Value = h.Marked(schema.UnknownAsNull(result.Value), mark.Sensitive.Paths(from))
		put.detached = &result
		record, err := stored.WithValue(h.Schema, result.Value, c.Unrecognized)
		if diags = append(diags, diag.From("Cannot record the object", err)...); err == nil {
			diags = append(diags, s.records.commit(state.Entry{Edits: []state.Edit{{At: c.Addr, Object: record}}})...)
		}
	}
	return true, diag.About(c.Addr, diags)
}
