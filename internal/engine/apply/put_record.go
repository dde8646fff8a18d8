package apply

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/addr"
	"berth/internal/lang/mark"
	"berth/internal/provider"
	"berth/internal/state"
)

// announce puts a create on record before it is sent, and again whenever the provider has noted more about it.
func (p *putting) announce(token string, planned provider.Object) hcl.Diagnostics {
	object, diags := p.encode(planned, true)
	if diags.HasErrors() {
		return diags
	}
	intent := &state.Intent{Edit: state.Edit{At: p.change.Addr, Object: object}, Token: token}
	if diags = p.records.commit(state.Entry{Intent: intent}); !diags.HasErrors() {
		p.token, p.intent = token, intent
	}
	return diags
}

// note durably records a provider's private data in the middle of a call.
func (p *putting) note(planned provider.Object) error {
	if p.intent != nil {
		return p.failure(p.announce(p.token, planned))
	}
	return p.notePrivate(planned.Private)
}

func (s *step) notePrivate(private []byte) error {
	record := *s.records.object(s.change.Addr)
	record.Private = private
	return s.failure(s.records.commit(state.Entry{Edits: []state.Edit{{At: s.change.Addr, Object: &record}}}))
}

// failure reports what went wrong in a provider's callback, and gives the error for the provider.
func (s *step) failure(diags hcl.Diagnostics) error {
	if !diags.HasErrors() {
		return nil
	}
	s.report(diags)
	return errors.New("it could not be put on record")
}

// settleUnanswered finds out whether a create that failed left an object after all, as one does whose answer was lost.
func (p *putting) settleUnanswered(planned provider.Object) hcl.Diagnostics {
	recoverer, able := p.handle.Client.(provider.Recoverer)
	if !able {
		return p.records.commit(state.Entry{Closes: p.token})
	}
	request := provider.RecoverRequest{
		Type: p.handle.Type.Name, Planned: mark.Strip(planned.Value), Private: planned.Private, Token: p.token, Refused: true,
		Recorded: func(id string) bool { return p.records.index().hasID(p.change.Addr.Type, id) },
	}
	var made provider.Recovered
	diags := p.handle.Call(func(ctx context.Context) (diags hcl.Diagnostics) {
		made, diags = recoverer.Recover(ctx, request)
		return diags
	})
	switch {
	case diags.HasErrors() || len(made.Suspects) > 0:
		intent, object := *p.intent, *p.intent.Object
		intent.Standing, intent.Object, object.Private = state.Refused, &object, planned.Private
		p.mu.Lock()
		defer p.mu.Unlock()
		p.result.Unsettled = append(p.result.Unsettled, intent)
		return diag.Warning("This object may exist without a record",
			"berth could not find out whether the failed create left one. The next run looks again, and records it if so.")
	case made.Value == cty.NilVal || made.Value.IsNull():
		return p.records.commit(state.Entry{Closes: p.token})
	default:
		made.Value = p.handle.Marked(made.Value, mark.Sensitive.Paths(planned.Value))
		return p.record(made.Object, true)
	}
}

func (p *putting) encode(object provider.Object, tainted bool) (*state.Object, hcl.Diagnostics) {
	c := p.change
	record := state.Object{Provider: c.Provider, Tainted: tainted, Private: object.Private, Order: c.Order}
	record.Configured = planner.Remember(p.facts, p.instance.Config, nil, p.config, object.Value)
	if c.Action == plan.Read {
		record.Order = state.Order{} // Nothing is ever deleted for a data source.
	}
	unrecognized := c.Unrecognized
	if old := p.Plan.Prior.Objects[c.Addr]; p.action == plan.Update {
		record.Born, record.Adopted, record.Foreign = old.Born, old.Adopted, old.Foreign
		if !plan.Equal(object.Value, c.After) && p.value == cty.NilVal && plan.Equal(object.Value, c.Before) {
			record.Order = old.Order // The update did not happen.
		}
		record.Configured = planner.Remember(p.facts, p.instance.Config, old, p.config, object.Value)
		if p.failed { // Its edits must still count as edits next time.
			record.Configured = planner.RememberStored(p.facts, old, c.Before, object.Value)
		}
	} else if p.action == plan.Create {
		record.Born, unrecognized = p.born, nil
	}
	encoded, err := record.WithValue(p.handle.Schema, object.Value, unrecognized)
	return encoded, diag.From("Cannot record the object", err)
}

// record stores the instance's object as the outcome of its intent.
func (p *putting) record(object provider.Object, tainted bool) hcl.Diagnostics {
	p.outcome = object.Value
	return p.store(object, tainted, p.token)
}

// amend changes the attributes and private data of the instance's record, and leaves its standing as it is.
func (p *putting) amend(object provider.Object) hcl.Diagnostics {
	record := *p.records.object(p.change.Addr)
	record.Private, record.Configured = object.Private, planner.Remember(p.facts, p.instance.Config, &record, p.config, object.Value)
	var unrecognized map[string]json.RawMessage
	if p.action == plan.Update {
		unrecognized = p.change.Unrecognized
	}
	encoded, err := record.WithValue(p.handle.Schema, object.Value, unrecognized)
	if err != nil {
		return diag.From("Cannot record the object", err)
	}
	return p.records.commit(state.Entry{Edits: []state.Edit{{At: p.change.Addr, Object: encoded}}})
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
