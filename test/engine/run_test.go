package engine

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/environ"
	"berth/internal/engine/apply"
	"berth/internal/engine/broker"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/eval"
	"berth/internal/lang/funcs"
	"berth/internal/lang/mark"
	"berth/internal/provider"
	"berth/internal/state"
)

// world is a cloud and a state, which every run stores and reads again.
type world struct {
	*testing.T
	cloud *cloud
	state *state.State
	story []string // All that has been done, for a failure to tell.
}

func newWorld(t *testing.T) *world { return &world{T: t, cloud: newCloud(), state: state.New()} }

func (w *world) require(ok bool, format string, args ...any) {
	if !ok {
		w.Helper()
		for _, line := range w.story {
			w.Log(line)
		}
		w.Fatalf(format, args...)
	}
}

func (w *world) inputs(text string) planner.Inputs {
	snapshot := config.NewLoader(environ.Env{}).Snapshot()
	snapshot.Dirs["."], snapshot.Files["main.tf"] = []string{"main.tf"}, []byte(text)
	tree, diags := config.NewSnapshotLoader(environ.Env{}, snapshot).Load(".", config.Options{})
	program, compileDiags := eval.Compile(tree)
	w.require(!diags.HasErrors() && !compileDiags.HasErrors(), "%v %v", diags, compileDiags)
	return planner.Inputs{Program: program, Functions: funcs.Table(funcs.Env{}), Broker: broker.New(context.Background(), &mark.Secrets{},
		broker.Options{New: func(addr.Provider) provider.Provider { return w.cloud }})}
}

func (w *world) plan(text string, request plan.Request) (*plan.Plan, hcl.Diagnostics) {
	return planner.Make(planner.Options{Inputs: w.inputs(text), Request: request, State: w.state})
}

// apply goes through a saved plan, and requires that the journal alone would have been enough to recover.
func (w *world) apply(text string, made *plan.Plan) hcl.Diagnostics {
	data, err := plan.Saved{Plan: made}.Encode()
	w.require(err == nil, "%v", err)
	saved, err := plan.Decode(data)
	w.require(err == nil, "%v", err)
	var journal []byte
	result := apply.Run(apply.Options{Inputs: w.inputs(text), Plan: saved.Plan, Stored: w.state, Journal: state.NewJournal(w.state, func(data []byte) error {
		journal = append(journal, data...)
		return nil
	})})
	w.require(len(w.cloud.faults) == 0, "%v", w.cloud.faults)
	if len(journal) > 0 {
		left, err := state.ReadJournal(journal)
		w.require(err == nil && len(left.Open) == 0 && len(state.Diff(left.Replay(w.state), result.State)) == 0,
			"the journal does not lead to the state: %v", err)
	}
	data, err = result.State.Encode()
	w.require(err == nil, "%v", err)
	w.state, err = state.Decode(data)
	w.require(err == nil, "%v", err)
	return result.Diags
}

func (w *world) recorded() []string {
	var all []string
	for _, object := range w.state.Objects {
		all = append(all, object.ID())
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (w *world) existing() []string { return slices.Sorted(maps.Keys(w.cloud.objects)) }

// converge requires that one apply without failures leaves nothing to do.
func (w *world) converge(text string, mode plan.Mode) {
	w.Helper()
	w.cloud.failing, w.story = nil, append(w.story, "converge in "+string(mode)+" mode")
	made, diags := w.plan(text, plan.Request{Mode: mode})
	w.require(!diags.HasErrors(), "%v", diags)
	diags = w.apply(text, made)
	w.require(!diags.HasErrors(), "%v", diags)
	made, diags = w.plan(text, plan.Request{Mode: mode})
	w.require(!diags.HasErrors() && made.Empty(), "a second plan is not empty: %v", diags)
}

func target(w *world, text string) []addr.Target {
	parsed, err := addr.ParseTarget(text)
	w.require(err == nil, "%v", err)
	return []addr.Target{parsed}
}
