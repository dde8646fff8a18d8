package apply

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/engine/plan"
	"berth/internal/lang/mark"
	"berth/internal/lang/schema"
	"berth/internal/provider"
	"berth/internal/state"
)

// del deletes or forgets an object. ok is false without an error if the cause has been reported elsewhere.
func (s *step) del() (ok bool, diags hcl.Diagnostics) {
	c, at := s.change, s.change.Addr
	defer func() {
		if block := s.Program.Tree.Resource(at.Block); block != nil {
			diags = diag.At(block.Range, diags)
		}
		diags = diag.About(at, diags)
	}()
	if c.Action == plan.Replace && c.CreateFirst {
		at.Deposed = s.puts[at.Instance].deposed
	}
	stored, remove := s.records.object(at), state.Entry{Edits: []state.Edit{{At: at}}}
	if s.action == plan.Forget {
		return true, s.records.commit(remove)
	}
	h, diags := s.Broker.HandleAt(s.evaluator, c.Provider, at.Resource)
	if h == nil {
		return false, diags
	}
	h.Status = func(text string) { s.tell(plan.Waiting, text) }
	diags = nil
	if at.Deposed == "" && !stored.Tainted {
		if diags = s.provisionDestroy(); diags.HasErrors() {
			return false, diags
		}
	}
	var object *sharedObject
	if _, counted := s.Plan.Holders[c.OldIdentity]; counted {
		object = s.shared.lock(c.OldIdentity)
		defer object.Unlock()
		s.bound = len(object.holders) > 1
		if s.bound {
			object.release(c.Addr)
			return true, append(diags, s.records.commit(remove)...)
		}
	}

	none := h.Schema.Block.Null()
	request := provider.ApplyRequest{Prior: c.Before, Planned: provider.Object{Value: none, Private: stored.Private}, Config: none}
	if c.Action == plan.Delete && c.Private != nil {
		request.Planned.Private = c.Private
	}
	result, callDiags := h.Apply(request, s.proceed)
	remains := result.Value != cty.NilVal && !result.Value.IsNull()
	diags = append(diags, callDiags...)
	if remains && !diags.HasErrors() {
		diags = append(diags, h.Fault("Provider returned invalid result object after apply", errors.New("an object remains after its deletion"))...)
	}
	if !diags.HasErrors() {
		if object != nil {
			object.release(c.Addr)
		}
		return true, append(diags, s.records.commit(remove)...)
	}
	// With an error, the record stays whatever the provider returned: the next refresh can tell if it is gone.
	if remains {
		left, err := stored.WithValue(h.Schema, h.Marked(schema.UnknownAsNull(result.Value), mark.Sensitive.Paths(c.Before)), c.Unrecognized)
		if err == nil {
			diags = append(diags, s.records.commit(state.Entry{Edits: []state.Edit{{At: at, Object: left}}})...)
		}
	}
	return false, diags
}
