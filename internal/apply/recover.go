package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/addr"
	"berth/internal/broker"
	"berth/internal/diag"
	"berth/internal/eval"
	"berth/internal/mark"
	"berth/internal/plan"
	"berth/internal/provider"
	"berth/internal/state"
)

// Recover takes over what a run that was cut off had done. It gives the state to store before
// anything else happens, with warnings that say what was found. After an error, the journal must stay.
//
// If the state has moved since the journal began, it stands, and objects that it lacks are only reported.
func Recover(in plan.Inputs, workspace string, stored *state.State, left *state.Leftover) (*state.State, hcl.Diagnostics) {
	recovered, follows := stored.Clone(), left.Follows(stored)
	replayed := left.Replay(stored)
	if follows {
		recovered = replayed.Clone()
	}
	e := in.OverState(replayed, workspace)
	outcomes := make([]outcome, len(left.Open))
	var group sync.WaitGroup
	for i, intent := range left.Open {
		group.Go(func() { outcomes[i] = settle(in, e, intent, replayed.Objects[intent.At]) })
	}
	group.Wait()

	var diags hcl.Diagnostics
	var unknown []string
	edits := slices.Clone(left.Edits)
	for i, intent := range left.Open {
		diags = append(diags, diag.About(intent.At, outcomes[i].diags)...)
		switch {
		case !outcomes[i].known:
			unknown = append(unknown, "  - "+intent.At.String())
		case outcomes[i].made != nil:
			edits = append(edits, state.Edit{At: intent.At, Object: outcomes[i].made})
			if follows {
				if old := recovered.Objects[intent.At]; old != nil && old.Born != intent.Object.Born {
					recovered.Set(addr.Object{Instance: intent.At.Instance, Deposed: NewDeposedKey()}, old)
				}
				recovered.Set(intent.At, outcomes[i].made)
			}
		}
	}
	if diags = append(diags, e.Diagnostics()...); diags.HasErrors() {
		return nil, append(diag.Warning("An earlier run was cut off", "berth must find out what became of its last creates before it goes on."), diags...)
	}
	if len(unknown) > 0 {
		diags = append(diags, diag.Warning("Some objects may exist without a record",
			"An earlier run was cut off while creating these, and their providers cannot tell whether that happened:\n\n%s\n\nLook for each. If it exists, import it or delete it.", strings.Join(unknown, "\n"))...)
	}
	if follows {
		return recovered, append(describeRecovery(stored, recovered), diags...)
	}
	return recovered, append(describeStrays(in.Broker, e, stored, edits), diags...)
}

type outcome struct {
	made  *state.Object
	known bool
	diags hcl.Diagnostics
}

// settle asks a provider what became of a create. recorded is what the journal left at its address.
func settle(in plan.Inputs, e *eval.Evaluator, intent state.Intent, recorded *state.Object) (result outcome) {
	h, diags := in.Broker.HandleAt(e, intent.Object.Provider, intent.At.Resource)
	if h == nil {
		return outcome{diags: diags}
	}
	object, exists := *intent.Object, recorded != nil && recorded.Born == intent.Object.Born
	if exists {
		object = *recorded
	}
	recoverer, able := h.Client.(provider.Recoverer)
	planned, err := object.Value(h.Schema)
	if !able || err != nil {
		return outcome{known: exists}
	}
	var made provider.Recovered
	result.diags = h.Call(func(ctx context.Context) (diags hcl.Diagnostics) {
		made, diags = recoverer.Recover(ctx, provider.RecoverRequest{Type: h.Type.Name, Planned: mark.Strip(planned), Token: intent.Token, Exists: exists})
		return diags
	})
	result.known = made.Known || exists
	if made.Known && !result.diags.HasErrors() && !made.Value.IsNull() {
		block := in.Program.Tree.Resource(intent.At.Block)
		object.Tainted = made.Incomplete || block != nil && slices.ContainsFunc(block.Provisioners, onCreate)
		result.made, err = object.WithValue(h.Schema, h.Marked(made.Value, object.Sensitive), nil)
		result.diags = append(result.diags, diag.From("Cannot record the object", err)...)
	}
	return result
}

func describeRecovery(stored, recovered *state.State) hcl.Diagnostics {
	var lines []string
	for _, edit := range state.Diff(stored, recovered) {
		switch old := stored.Objects[edit.At]; {
		case edit.At.Mode != addr.Managed:
		case edit.Object == nil:
			lines = append(lines, "  - "+edit.At.String()+": gone")
		case edit.Object.Tainted && (old == nil || !old.Tainted):
			lines = append(lines, "  - "+edit.At.String()+": created, but perhaps not completely, so it will be replaced")
		case old == nil:
			lines = append(lines, "  - "+edit.At.String()+": created")
		default:
			lines = append(lines, "  - "+edit.At.String()+": changed")
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return diag.Warning("Recovered the work of a run that was cut off", "Its journal recorded these, and state now does too:\n\n%s", strings.Join(lines, "\n"))
}

// describeStrays names the objects that a journal recorded, that still exist, and that a newer state lacks.
func describeStrays(b *broker.Broker, e *eval.Evaluator, stored *state.State, edits []state.Edit) hcl.Diagnostics {
	recorded := map[string]bool{}
	for at, object := range stored.Objects {
		recorded[at.Type+" "+object.ID()] = true
	}
	last := state.New()
	for _, edit := range edits {
		last.Set(edit.At, edit.Object)
	}
	var lines []string
	for _, at := range last.Addresses() {
		object := last.Objects[at]
		if at.Mode != addr.Managed || recorded[at.Type+" "+object.ID()] {
			continue
		}
		if h, _ := b.HandleAt(e, object.Provider, at.Resource); h != nil {
			if value, err := object.Value(h.Schema); err == nil {
				if now, diags := h.Read(provider.Object{Value: value, Private: object.Private}); !diags.HasErrors() && now.Value.IsNull() {
					continue
				}
			}
		}
		lines = append(lines, fmt.Sprintf("  - %s (%s)", at, object.ID()))
	}
	if len(lines) == 0 {
		return nil
	}
	return diag.Warning("A run that was cut off left objects that state lacks",
		"State has been written since that run, and stands as it is. These are not in it:\n\n%s\n\nImport each, or delete it.", strings.Join(lines, "\n"))
}
