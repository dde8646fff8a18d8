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

// detach gives an object its interim values, so that what it uses can be deleted before its own update.
func (s *step) detach() (ok bool, diags hcl.Diagnostics) {
	c := s.change
	h, diags := s.Broker.HandleAt(s.evaluator, c.Provider, c.Addr.Resource)
	if h == nil {
		return false, diag.About(c.Addr, diags)
	}
	h.Status = func(text string) { s.tell(Waiting, text) }
	stored, attrs := s.records.object(c.Addr), mark.Strip(c.Before).AsValueMap()
	maps.Copy(attrs, c.Interim)
	interim := cty.ObjectVal(attrs)
	result, diags := h.Apply(provider.ApplyRequest{
		Prior: c.Before, Planned: provider.Object{Value: interim, Private: stored.Private}, Config: plan.WithoutResults(h.Schema.Block, interim),
	}, func() hcl.Diagnostics {
		s.begin()
		s.tell(Waiting, "letting go of an object that is replaced")
		return nil
	})
	if result.Value != cty.NilVal && !result.Value.IsNull() {
		result.Value = h.Marked(schema.UnknownAsNull(result.Value), mark.Sensitive.Paths(c.Before))
		s.puts[c.Addr.Instance].detached = &result
		record, err := stored.WithValue(h.Schema, result.Value, c.Unrecognized)
		if diags = append(diags, diag.From("Cannot record the object", err)...); err == nil {
			diags = append(diags, s.records.commit(state.Entry{Edits: []state.Edit{{At: c.Addr, Object: record}}})...)
		}
	}
	return true, diag.About(c.Addr, diags)
}
