// Package apply carries out a plan. It starts each step when the steps before it have ended,
// and puts every outcome on record before anything builds on it.
package apply

import (
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/engine/broker"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/addr"
	"berth/internal/lang/eval"
	"berth/internal/provider"
	"berth/internal/provider/relate"
	"berth/internal/state"
)

// Options describes one apply.
type Options struct {
	planner.Inputs
	Plan    *plan.Plan
	Stored  *state.State // What the journal's edits are made to.
	Journal *state.Journal
	// Unsettled holds the creates of earlier runs that may have left an object which state lacks.
	Unsettled []state.Intent
	// Checkpoint, if set, is given the state so far every few seconds, from one goroutine.
	Checkpoint func(*state.State)
	// Saved says that time may have passed since the plan was made.
	Saved bool
	// Wait says whether to wait for the health of objects whose configuration does not say.
	Wait         bool
	Provisioning Provisioning
	// Observe is told of each step's progress, from many goroutines.
	Observe func(plan.Event)
}

// Result is what an apply did.
type Result struct {
	State  *state.State
	Counts plan.Counts
	// Unsettled is like that of the options, with the creates of this run.
	Unsettled []state.Intent
	Diags     hcl.Diagnostics
}

type applier struct {
	Options
	evaluator   *eval.Evaluator
	records     *recorder
	interrupter *interrupter
	shared      *sharedObjects
	changes     map[addr.Object]*plan.Change
	puts        map[addr.Instance]*step
	worlds      map[addr.Provider]func() *relate.World

	mu     sync.Mutex
	result Result
	letGo  []*step // The puts whose interim steps have run, in that order.
}

// step is one step of the plan while it runs.
type step struct {
	*applier
	// Broker is the applier's, but stopped by stop: the first Ctrl-C does not reach every step.
	Broker *broker.Broker
	stop   chan struct{}
	// stopWaiting ends the wait for the object's health.
	stopWaiting chan struct{}

	index   int
	change  *plan.Change
	action  plan.Action
	began   time.Time
	interim bool // The step is the one of an update's two that is no put.
	bound   bool // No call was needed, because the object is shared.

	done      chan struct{}
	isDone    bool
	value     cty.Value // What a put left, once done is closed; cty.NilVal if it failed.
	deposed   addr.DeposedKey
	detached  *provider.Object // What the interim step left for this put.
	outcome   cty.Value        // What is on record: value, or what the wait for its health has made of it.
	release   func()           // Lets the steps go that need only this one's change.
	lingering cty.Value        // What this put left for the interim step.
}

// Run applies a plan as far as it can. The result's state is right whatever went wrong.
func Run(options Options) Result {
	a := &applier{
		Options: options, records: newRecorder(options), shared: newSharedObjects(options.Plan),
		changes: map[addr.Object]*plan.Change{}, puts: map[addr.Instance]*step{}, worlds: map[addr.Provider]func() *relate.World{},
	}
	a.evaluator = a.Evaluator(eval.Applying, a.Plan.Workspace, a.resolve)
	for _, c := range a.Plan.Changes {
		a.changes[c.Addr] = c
		if c.ImportID != "" {
			a.result.Counts.Import++
		}
		if at := c.Provider.Provider; a.worlds[at] == nil {
			a.worlds[at] = sync.OnceValue(func() *relate.World { return a.newWorld(at) })
		}
	}
	endCheckpoints := a.records.offerCheckpoints(a.Checkpoint)
	complete := a.drain()
	endCheckpoints()
	a.reattach()
	a.conclude(complete)
	a.result.Unsettled = a.stillUnsettled(complete)
	a.report(a.Broker.CloseEphemeral())

	diags := slices.DeleteFunc(slices.Concat(a.result.Diags, a.evaluator.Diagnostics()), func(d *hcl.Diagnostic) bool { return d.Summary == broker.Interrupted })
	if a.Broker.Stopped() && !complete {
		diags = append(diags, diag.Error(broker.Interrupted, "The apply was stopped before its end. State records all that was done; apply again to go on.")...)
	}
	a.result.State, a.result.Diags = a.records.live, diag.Sorted(diags)
	return a.result
}

func (a *applier) report(diags hcl.Diagnostics) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.result.Diags = append(a.result.Diags, diags...)
}

// drain runs the steps, and reports whether all succeeded.
func (a *applier) drain() (complete bool) {
	type news struct {
		index     int
		ended, ok bool
	}
	steps, inbox := make([]*step, len(a.Plan.Steps)), make(chan news, 2*len(a.Plan.Steps))
	for i, planned := range a.Plan.Steps {
		s := a.newStep(i, planned)
		s.release = func() {
			s.markDone()
			inbox <- news{index: i, ok: true}
		}
		steps[i] = s
	}
	defer a.watchForInterrupt(steps, followersOf(a.Plan.Steps))()
	order := startSchedule(a.Plan.Steps, func(index int, blocked bool) {
		switch s := steps[index]; {
		case blocked || s.stopped() || a.records.halted():
			s.tell(plan.Skipped, "")
			s.markDone()
			inbox <- news{index: index, ended: true}
		case s.change == nil:
			inbox <- news{index: index, ended: true, ok: true}
		default:
			go func() { inbox <- news{index: index, ended: true, ok: s.run()} }()
		}
	})
	complete = true
	for left := len(steps); left > 0; {
		latest := <-inbox
		if !latest.ended {
			order.release(latest.index, true)
			continue
		}
		order.end(latest.index, latest.ok)
		complete = complete && latest.ok
		left--
	}
	return complete
}

// markDone hands the step's value to whatever reads it. The value must not change after that.
func (s *step) markDone() {
	if !s.isDone {
		s.isDone = true
		close(s.done)
	}
}

func (a *applier) newStep(index int, planned plan.Step) *step {
	s := &step{applier: a, index: index, done: make(chan struct{})}
	if planned.Kind == plan.Join {
		return s
	}
	s.change = a.Plan.Changes[planned.Change]
	s.action = s.change.Action
	if s.action == plan.Replace {
		s.action = map[plan.StepKind]plan.Action{plan.Put: plan.Create, plan.Del: plan.Delete}[planned.Kind]
	}
	if planned.Kind == plan.Del && s.change.Retained {
		s.action = plan.Forget
	}
	s.interim = planned.Kind == plan.Del && s.action == plan.Update
	if planned.Kind == plan.Put {
		a.puts[s.change.Addr.Instance] = s
	}
	return s
}

func (s *step) run() (ok bool) {
	defer s.markDone()
	var diags hcl.Diagnostics
	do := s.del
	if s.interim {
		do = s.detach
	} else if s.action.Puts() {
		do = s.put
	}
	if fault := diag.Guard(func() { ok, diags = do() }); fault != nil {
		diags = diag.About(s.change.Addr, fault)
	}
	s.report(diags)
	ok = ok && !diags.HasErrors()
	switch {
	case ok:
		s.begin()
		s.tell(plan.Finished, "")
		s.count()
	case s.began.IsZero():
		s.tell(plan.Skipped, "")
	default:
		s.tell(plan.Failed, "")
	}
	if !ok && !s.isDone {
		s.value = cty.NilVal
	}
	return ok
}

// begin announces the step, once. That waits until it has a parallelism slot, so that times mean something.
func (s *step) begin() {
	if s.began.IsZero() {
		s.began = time.Now()
		s.tell(plan.Started, "")
	}
}

func (s *step) tell(kind plan.EventKind, text string) {
	if s.Observe == nil || s.change == nil {
		return
	}
	event := plan.Event{Kind: kind, Step: s.index, Change: s.change, Action: s.action, Text: s.Broker.Secrets.Scrub(text)}
	if kind != plan.Skipped {
		event.Shared, event.Elapsed, event.Value = s.bound, time.Since(s.began), s.change.Before
	}
	if kind == plan.Finished || kind == plan.Started && s.action == plan.Create {
		event.Value = s.value
	}
	s.Observe(event)
}

func (s *step) count() {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch counts := &s.result.Counts; {
	case s.action == plan.Create && s.bound:
		counts.Share++
	case s.action == plan.Create:
		counts.Add++
	case s.action == plan.Update && !s.interim:
		counts.Change++
	case s.action == plan.Delete && s.bound:
		counts.Release++
	case s.action == plan.Delete:
		counts.Destroy++
	case s.action == plan.Forget:
		counts.Forget++
	}
}

// resolve gives an instance's value to whatever reads it: the result of its step, or else what the plan found.
func (a *applier) resolve(instance *eval.Instance) eval.Outcome {
	if instance.Addr.Mode == addr.Ephemeral {
		return a.Broker.Ephemeral(instance)
	}
	if s := a.puts[instance.Addr]; s != nil {
		<-s.done
		return eval.Outcome{Value: s.value}
	}
	c := a.changes[instance.Addr.Current()]
	var outcome eval.Outcome
	if c != nil {
		outcome.Value = c.After
		if c.Action != plan.NoOp {
			outcome.Value = c.Before
		}
	} else {
		outcome = planner.FromState(a.Broker, a.Plan.Prior, instance)
	}
	// A condition on an object that stays as it is may read one that has changed.
	if a.Plan.Mode == plan.Normal && instance.HasConditions() && outcome.Value != cty.NilVal && (c != nil || !a.Plan.Partial()) {
		outcome.Diags = slices.Concat(outcome.Diags, instance.Preconditions(), instance.Postconditions(outcome.Value))
	}
	return outcome
}
