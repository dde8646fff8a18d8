package apply

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/addr"
	"berth/internal/diag"
	"berth/internal/mark"
	"berth/internal/plan"
	"berth/internal/provider"
	"berth/internal/state"
)

// announce puts a create on record before it is sent.
func (p *putting) announce(token string, planned provider.Object) hcl.Diagnostics {
	object, diags := p.encode(planned, true)
	if diags.HasErrors() {
		return diags
	}
	if diags = p.records.commit(state.Entry{Intent: &state.Intent{Edit: state.Edit{At: p.change.Addr, Object: object}, Token: token}}); !diags.HasErrors() {
		p.token = token
	}
	return diags
}

// settleUnanswered finds out whether a create that failed left an object after all, as one does whose answer was lost.
func (p *putting) settleUnanswered(planned provider.Object) hcl.Diagnostics {
	recoverer, able := p.handle.Client.(provider.Recoverer)
	if !able {
		return p.records.commit(state.Entry{Closes: p.token})
	}
	var made provider.Recovered
	diags := p.handle.Call(func(ctx context.Context) (diags hcl.Diagnostics) {
		made, diags = recoverer.Recover(ctx, provider.RecoverRequest{Type: p.handle.Type.Name, Planned: mark.Strip(planned.Value), Token: p.token, Refused: true})
		return diags
	})
	switch {
	case diags.HasErrors():
		p.mu.Lock()
		defer p.mu.Unlock()
		p.result.Unsettled = true
		return diag.Warning("This object may exist without a record", "berth could not find out whether the failed create left one. The next run looks again, and records it if so.")
	case made.Value == cty.NilVal || made.Value.IsNull():
		return p.records.commit(state.Entry{Closes: p.token})
	default:
		made.Value = p.handle.Marked(made.Value, mark.Sensitive.Paths(planned.Value))
		return p.record(made.Object, true)
	}
}

func (p *putting) encode(object provider.Object, tainted bool) (*state.Object, hcl.Diagnostics) {
	c := p.change
	record := state.Object{Provider: c.Provider, Tainted: tainted, Private: object.Private, Order: c.Order, Configured: c.Remember(p.facts, p.config)}
	if c.Action == plan.Read {
		record.Order = state.Order{} // Nothing is ever deleted for a data source.
	}
	unrecognized := c.Unrecognized
	if old := p.Plan.Prior.Objects[c.Addr]; p.action == plan.Update {
		record.Born, record.Adopted, record.Foreign = old.Born, old.Adopted, old.Foreign
		if !plan.Equal(object.Value, c.After) && p.value == cty.NilVal && plan.Equal(object.Value, c.Before) {
			record.Order, record.Configured = old.Order, old.Configured // The update did not happen.
		}
	} else if p.action == plan.Create {
		record.Born, unrecognized = p.born, nil
	}
	encoded, err := record.WithValue(p.handle.Schema, object.Value, unrecognized)
	return encoded, diag.From("Cannot record the object", err)
}

// record stores the instance's object as the outcome of its intent.
func (p *putting) record(object provider.Object, tainted bool) hcl.Diagnostics {
	return p.store(object, tainted, p.token)
}

// store stores the instance's object. The one that it replaces, if that is still there, is set aside in the same entry.
func (p *putting) store(object provider.Object, tainted bool, closes string) hcl.Diagnostics {
	encoded, diags := p.encode(object, tainted)
	if diags.HasErrors() {
		return diags
	}
	c := p.change
	entry := state.Entry{Edits: []state.Edit{{At: c.Addr, Object: encoded}}, Closes: closes}
	if c.Action == plan.Replace && c.CreateFirst && p.deposed == "" {
		p.deposed = NewDeposedKey()
		entry.Edits = append(entry.Edits, state.Edit{At: addr.Object{Instance: c.Addr.Instance, Deposed: p.deposed}, Object: p.records.object(c.Addr)})
	}
	return p.records.commit(entry)
}
