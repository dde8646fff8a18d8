// Package planner decides what must change. It refreshes the state, chooses an action for each object,
// and lets the providers review the result.
package planner

import (
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"berth/internal/base/diag"
	"berth/internal/engine/broker"
	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/eval"
	"berth/internal/state"
)

// Inputs is what planning and applying take from the command.
type Inputs struct {
	Program   *eval.Program
	Broker    *broker.Broker
	Variables map[string]eval.Input
	Functions map[string]function.Function
	Cwd       string
}

// Evaluator starts an evaluation of the inputs.
func (in Inputs) Evaluator(phase eval.Phase, workspace string, resolve func(*eval.Instance) eval.Outcome) *eval.Evaluator {
	return in.Program.New(eval.Options{
		Phase: phase, Host: host{in.Broker, resolve}, Variables: in.Variables, Functions: in.Functions,
		Workspace: workspace, Cwd: in.Cwd, Secret: in.Broker.Secrets.Add,
	})
}

type host struct {
	*broker.Broker
	resolve func(*eval.Instance) eval.Outcome
}

func (h host) Resolve(instance *eval.Instance) eval.Outcome { return h.resolve(instance) }

// Options is Inputs with what only planning needs.
type Options struct {
	Inputs
	plan.Request
	State *state.State
	// Generate lets an import block name a resource that has no block yet; the plan then holds one for it.
	Generate bool

	// When a saved plan is made again, seen is that plan, and gone holds what has vanished since.
	seen *plan.Plan
	gone map[addr.Instance]bool
}

// maxRounds bounds how often advice can send a plan back. Each round follows a chain one link further.
const maxRounds = 24

// planner holds what lasts from one round of planning to the next, above all each answer from outside.
type planner struct {
	Options
	moved       *state.State
	movedFrom   map[addr.Instance]addr.Instance
	scope       *scope
	createFirst map[addr.Block]bool
	hints       map[addr.Instance]*hint
	collisions  map[addr.Instance]string // The id of each object that is in the way of a create.

	records  memo[addr.Object, *record]
	imported memo[importKey, *record]
	found    memo[string, *found]
	mu       sync.Mutex
	reads    map[addr.Instance]*reading
}

// Make plans. The plan is nil if there are errors.
func Make(options Options) (*plan.Plan, hcl.Diagnostics) {
	p := &planner{Options: options, hints: map[addr.Instance]*hint{}, collisions: map[addr.Instance]string{}, reads: map[addr.Instance]*reading{}}
	diags := p.checkRemoved()
	diags = append(diags, p.move()...)
	if diags.HasErrors() {
		return nil, diags
	}
	p.scope = newScope(p.Program, p.Request, p.moved)
	p.createFirst = p.Program.Spread(func(block addr.Block, r *config.Resource) bool {
		return r.CreateBeforeDestroy && p.scope.mayInclude(block)
	})

	for range maxRounds {
		r := p.newRound()
		r.draft()
		again := r.review()
		r.report(p.Broker.CloseEphemeral())
		if p.Broker.Stopped() {
			return nil, diag.Error(broker.Interrupted, "Planning was stopped. Nothing has changed.")
		}
		if again {
			continue
		}
		if len(p.collisions) > 0 {
			return nil, append(diags, p.collisionError()...)
		}
		if diags = diag.Sorted(slices.Concat(diags, r.diagnostics())); diags.HasErrors() {
			return nil, diags
		}
		made, finishDiags := r.finish()
		if diags = append(diags, finishDiags...); diags.HasErrors() {
			return nil, diags
		}
		return made, diags
	}
	return nil, append(diags, diag.Error("The plan does not settle",
		"After %d rounds, each plan still led to another. This is a fault in berth; -target may get past it.", maxRounds)...)
}

// round is one evaluation of the configuration under the hints that earlier rounds left.
type round struct {
	*planner
	evaluator *eval.Evaluator
	revised   bool // Whether review has changed a hint.

	mu      sync.Mutex
	entries map[addr.Object]*entry
	sealed  bool // From now on, an instance that is demanded is only read from state.
	diags   hcl.Diagnostics

	sorted  []*entry
	outputs []*plan.OutputChange
	groups  map[string]*group
	// deletedFirst holds the static blocks with an instance that is deleted and then created.
	deletedFirst map[addr.Block]bool
}

// entry is a change with what it was worked out from.
type entry struct {
	*plan.Change
	handle   *broker.Handle
	record   *record        // Nil if state has none.
	instance *eval.Instance // Nil unless it was planned from its block.
	config   cty.Value      // As written; cty.NilVal likewise.
	provider *eval.Node
	// nextKeeps is what this round's review asks to keep.
	nextKeeps keeps
	amended   []byte // Private data to store in place of the record's.
	// unlisted entries are no part of the plan: data that has been read or could not be,
	// and objects that are gone or out of scope.
	unlisted  bool
	failed    bool
	bystander bool // Out of scope, and loaded only to count holders.
}

func (p *planner) newRound() *round {
	r := &round{planner: p, entries: map[addr.Object]*entry{}}
	phase := eval.Planning
	if p.Mode != plan.Normal {
		phase = eval.Reading
	}
	r.evaluator = p.Evaluator(phase, p.Workspace, r.resolve)
	for at := range p.moved.Objects {
		if p.Mode == plan.Normal && at.Mode == addr.Managed && at.Deposed == "" && p.scope.includes(at.Instance) && !p.forgets(at.Instance) {
			r.evaluator.Expect(at.Instance)
		}
	}
	return r
}

func (r *round) report(diags hcl.Diagnostics) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.diags = append(r.diags, diags...)
}

func (r *round) diagnostics() hcl.Diagnostics {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Concat(r.diags, r.evaluator.Diagnostics())
}

func (r *round) failed() bool { return r.diagnostics().HasErrors() }

func (r *round) add(e *entry) {
	if from, moved := r.movedFrom[e.Addr.Instance]; moved && (e.record != nil || e.Action == plan.Forget) && !r.gainsItsIndex(from, e.Addr) {
		e.MovedFrom = &from
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries[e.Addr] = e
}

func (r *round) entry(at addr.Object) *entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries[at]
}

// draft works out a change for everything in scope.
func (r *round) draft() {
	var early sync.WaitGroup
	r.prefetch(&early)
	r.evaluator.Walk(r.scope.selection())
	if r.Mode == plan.Normal {
		r.planUnclaimedImports()
	}
	early.Wait()
	r.planLeftovers()
	r.mu.Lock()
	r.sealed = true
	r.mu.Unlock()
	r.planOutputs()
	r.checkMoved()
	r.loadBystanders()
	r.sorted = slices.SortedFunc(maps.Values(r.entries), func(a, b *entry) int { return a.Addr.Compare(b.Addr) })
}

func (r *round) resolve(instance *eval.Instance) eval.Outcome {
	r.mu.Lock()
	sealed := r.sealed
	r.mu.Unlock()
	switch {
	case instance.Addr.Mode == addr.Ephemeral:
		return r.Broker.Ephemeral(instance)
	case sealed || r.scope.excludes(instance.Addr):
		return FromState(r.Broker, r.moved, instance)
	case instance.Addr.Mode == addr.Data:
		return r.planData(instance)
	case r.Mode != plan.Normal:
		return r.observe(instance)
	default:
		return r.planManaged(instance)
	}
}

// OverState starts an evaluation in which resources are what a state says. A data source that the state
// lacks is read if something needs it, as a provider block may.
func (in Inputs) OverState(s *state.State, workspace string) *eval.Evaluator {
	return in.Evaluator(eval.Reading, workspace, func(instance *eval.Instance) eval.Outcome {
		switch {
		case instance.Addr.Mode == addr.Ephemeral:
			return in.Broker.Ephemeral(instance)
		case instance.Addr.Mode == addr.Managed || s.Objects[instance.Addr.Current()] != nil:
			return FromState(in.Broker, s, instance)
		}
		written, h, diags := in.Broker.Prepare(instance)
		if h == nil {
			return eval.Outcome{Diags: diags}
		}
		if !written.IsWhollyKnown() {
			return eval.Outcome{Value: cty.DynamicVal}
		}
		value, diags := h.ReadData(written)
		return eval.Outcome{Value: value, Diags: diags}
	})
}

// FromState resolves an instance to what a state holds for it, or to an unknown value.
func FromState(b *broker.Broker, s *state.State, instance *eval.Instance) eval.Outcome {
	object := s.Objects[instance.Addr.Current()]
	if object == nil {
		return eval.Outcome{Value: cty.DynamicVal}
	}
	shape, diags := b.Schema(broker.TypeOf(object.Provider.Provider, instance.Addr.Resource))
	if diags.HasErrors() {
		return eval.Outcome{Diags: diags}
	}
	value, err := object.Value(shape)
	if err != nil {
		return eval.Outcome{Diags: diag.Error("Cannot read the record in state", "%s: %s.", instance.Addr, err)}
	}
	b.Secrets.Add(value)
	return eval.Outcome{Value: value}
}

// memo computes one value for each key, however many ask at once.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	if m.values == nil {
		m.values = map[K]func() V{}
	}
	if m.values[key] == nil {
		m.values[key] = sync.OnceValue(compute)
	}
	value := m.values[key]
	m.mu.Unlock()
	return value()
}
