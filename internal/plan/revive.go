package plan

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/addr"
	"berth/internal/diag"
	"berth/internal/mark"
	"berth/internal/provider"
)

// Revive checks that the revivable objects which a saved plan expects are still there. If some have
// vanished, it plans again from the saved values without them, and makes sure that nothing else differs
// but what depends on them. It gives the plan to apply, and what vanished.
func Revive(in Inputs, saved *Plan) (*Plan, []addr.Instance, hcl.Diagnostics) {
	if saved.Mode != Normal {
		return saved, nil, nil
	}
	vanished := findVanished(in, saved)
	if len(vanished) == 0 {
		return saved, nil, nil
	}
	options := Options{Inputs: in, Request: saved.Request, State: saved.Prior.Clone(), gone: map[addr.Instance]bool{}, seen: saved}
	options.SkipRefresh = true
	affected := map[addr.Block]bool{}
	for _, at := range vanished {
		options.gone[at], affected[at.Static()] = true, true
	}
	revised, diags := Make(options)
	if diags.HasErrors() {
		return nil, vanished, diags
	}
	shown := map[addr.Object]*Change{}
	for _, c := range saved.Changes {
		shown[c.Addr] = c
	}
	for _, c := range revised.Changes {
		was := shown[c.Addr]
		follows := affected[c.Addr.Static()] || len(c.Notes) > 0 || slices.ContainsFunc(c.Order.Dependencies, func(b addr.Block) bool { return affected[b] })
		switch {
		case was != nil && was.Action == c.Action && (follows || len(revised.Schemas[c.Type()].Block.CheckCompatible(mark.Strip(was.After), mark.Strip(c.After))) == 0):
		case follows && (!c.Action.Removes() || c.Reason == BecauseTriggered && len(c.Notes) > 0):
		default:
			return nil, vanished, diag.Error("Saved plan is stale", "%s was deleted after the plan was saved, and creating it again would also %s %s, which the plan did not show. Make a new plan.",
				vanished[0], c.Action, c.Addr)
		}
		if was != nil {
			c.MovedFrom, c.ImportID = was.MovedFrom, was.ImportID
		}
	}
	return revised, vanished, nil
}

// findVanished takes a failure to read as no news: the apply will meet it again, and report it.
func findVanished(in Inputs, saved *Plan) (vanished []addr.Instance) {
	e := in.OverState(saved.Prior, saved.Workspace)
	var mu sync.Mutex
	var reads sync.WaitGroup
	for _, c := range saved.Changes {
		if c.Action != NoOp && c.Action != Update || !FactsOf(in.Broker, c.Provider.Provider).Types[FactType(c.Addr.Resource)].Revivable {
			continue
		}
		reads.Go(func() {
			if h, _ := in.Broker.HandleAt(e, c.Provider, c.Addr.Resource); h != nil {
				now, diags := h.Read(provider.Object{Value: c.Before, Private: saved.Prior.Objects[c.Addr].Private})
				mu.Lock()
				defer mu.Unlock()
				if !diags.HasErrors() && now.Value.IsNull() {
					vanished = append(vanished, c.Addr.Instance)
				}
			}
		})
	}
	reads.Wait()
	slices.SortFunc(vanished, addr.Instance.Compare)
	return vanished
}

// seenBefore gives what a saved plan read for a data source, so that planning again reads nothing new.
func (r *round) seenBefore(e *entry) (cty.Value, bool) {
	if r.seen == nil || r.seen.Prior.Objects[e.Addr] == nil {
		return cty.NilVal, false
	}
	value, err := r.seen.Prior.Objects[e.Addr].Value(e.handle.Schema)
	return value, err == nil
}
