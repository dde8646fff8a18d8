package apply

import (
	"sync"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/dag"
	"berth/internal/base/diag"
	"berth/internal/engine/broker"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/provider/relate"
)

// interrupter passes the first Ctrl-C on to the steps, but for those that must run so that nothing stays out of service.
//
// Some changes open a gap: a listener or a service lets go of something, that is deleted, its successor is made, and
// they take that up. Until the delete begins, the way out is back, and reattach takes it. From then on it is forward.
// A successor that is made first leaves a gap too, from when the first of its users moves to it until the last has.
type interrupter struct {
	*applier
	steps              []*step
	leaders, followers dag.Graph // The steps just before and just after each.

	mu         sync.Mutex
	proceeding []*step // The deletes and updates whose calls have begun.
	decided    bool
}

// watchForInterrupt gives each step a way of its own to be stopped. end must be called once the steps have ended.
func (a *applier) watchForInterrupt(steps []*step, followers dag.Graph) (end func()) {
	a.interrupter = &interrupter{applier: a, steps: steps, leaders: followers.Reversed(), followers: followers}
	for _, s := range steps {
		s.stop, s.stopWaiting = make(chan struct{}), make(chan struct{})
		s.Broker = a.Broker.Until(s.stop)
	}
	ended := make(chan struct{})
	go func() {
		select {
		case <-a.Broker.Stop():
			a.interrupter.decide()
		case <-ended:
		}
	}()
	return func() { close(ended) }
}

// stopped reports whether the step must not go on.
func (s *step) stopped() bool {
	if s.applier.Broker.Stopped() {
		s.interrupter.decide()
	}
	return s.Broker.Stopped()
}

// proceed is the last moment at which a delete or an update can be held back. It gives an error if it is.
func (s *step) proceed() hcl.Diagnostics {
	if s.stopped() || !s.interrupter.admit(s) {
		return diag.Error(broker.Interrupted, "berth was asked to stop.")
	}
	s.begin()
	return nil
}

func (in *interrupter) admit(s *step) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.proceeding = append(in.proceeding, s)
	return !s.Broker.Stopped()
}

// decide stops every step that is not needed to close a gap.
func (in *interrupter) decide() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.decided {
		return
	}
	in.decided = true
	needed := in.neededSteps()
	awaited := in.awaitedSteps(needed)
	for _, s := range in.steps {
		if !needed[s.index] {
			close(s.stop)
		}
		if !awaited[s.index] {
			close(s.stopWaiting)
		}
	}
}

// neededSteps marks the puts that close the open gaps, and all that they wait for.
func (in *interrupter) neededSteps() []bool {
	needed := make([]bool, len(in.steps))
	var need func(s *step)
	need = func(s *step) {
		if needed[s.index] {
			return
		}
		needed[s.index] = true
		if !s.ended() {
			for _, earlier := range in.Plan.Steps[s.index].After {
				need(in.steps[earlier])
			}
		}
		for _, closer := range in.closers(s) { // It may open a gap of its own.
			need(closer)
		}
	}
	for _, s := range in.proceeding {
		for _, closer := range in.closers(s) {
			need(closer)
		}
	}
	return needed
}

// awaitedSteps marks the steps whose health a needed step waits for.
func (in *interrupter) awaitedSteps(needed []bool) []bool {
	awaited := make([]bool, len(in.steps))
	var awaitBefore func(index int)
	awaitBefore = func(index int) {
		for _, earlier := range in.Plan.Steps[index].After {
			if !awaited[earlier] {
				awaited[earlier] = true
				awaitBefore(earlier)
			}
		}
	}
	for index, planned := range in.Plan.Steps {
		if needed[index] && planned.NeedsHealth {
			awaitBefore(index)
		}
	}
	return awaited
}

func (s *step) ended() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// closers gives the puts that close the gap which a step opens, if it opens one.
func (in *interrupter) closers(s *step) (puts []*step) {
	if s.change == nil || s.change.CreateFirst {
		return nil
	}
	if s.action == plan.Update && !s.interim {
		return in.fellowMovers(s)
	}
	if s.interim {
		return []*step{in.puts[s.change.Addr.Instance]}
	}
	if s.action != plan.Delete || !s.carriesTraffic() {
		return nil
	}
	if s.change.Action == plan.Replace {
		puts = append(puts, in.puts[s.change.Addr.Instance])
	}
	// What used the object is left with nothing until its own put, as is a service with a target group that is gone.
	for _, next := range in.neighbours(s, in.followers) {
		takesItsName := next.action == plan.Create && next.change.NewIdentity != "" && next.change.NewIdentity == s.change.OldIdentity
		usedIt := next.action == plan.Update && !next.interim && s.typeFacts().Held && next.carriesTraffic()
		if takesItsName || usedIt {
			puts = append(puts, next)
		}
	}
	return puts
}

// fellowMovers gives the puts that take up the same new object as an update does. A listener that
// has moved to a new target group, say, has no targets until the service has moved too.
func (in *interrupter) fellowMovers(update *step) (puts []*step) {
	if !update.carriesTraffic() {
		return nil
	}
	for _, made := range in.neighbours(update, in.leaders) {
		if made.action != plan.Create || !made.typeFacts().Held || !made.carriesTraffic() {
			continue
		}
		for _, user := range in.neighbours(made, in.followers) {
			if user.action.Puts() && !user.interim && user.carriesTraffic() {
				puts = append(puts, user)
			}
		}
	}
	return puts
}

// neighbours gives the steps that the edges lead to from one, directly or through joins.
func (in *interrupter) neighbours(s *step, edges dag.Graph) (found []*step) {
	seen := map[int]bool{}
	for queue := []int{s.index}; len(queue) > 0; queue = queue[1:] {
		for _, next := range edges[queue[0]] {
			switch {
			case seen[next]:
			case in.steps[next].change == nil:
				queue = append(queue, next)
			default:
				found = append(found, in.steps[next])
			}
			seen[next] = true
		}
	}
	return found
}

func (s *step) typeFacts() relate.TypeFacts {
	return s.facts().Types[planner.FactType(s.change.Addr.Resource)]
}

func (s *step) carriesTraffic() bool {
	return s.typeFacts().CarriesTraffic || len(s.change.Downtime) > 0 || len(s.change.Interim) > 0
}
