package apply

import (
	"berth/internal/base/dag"
	"berth/internal/engine/plan"
)

// schedule says when each step may start. A step reaches two milestones. It is released when its change is on record,
// which is enough for most followers. It is proven when it and all the steps before it have ended, health waits included.
type schedule struct {
	steps     []plan.Step
	followers dag.Graph
	progress  []stepProgress
	// start is called once for each step. blocked says that something which the step needs has failed.
	start func(index int, blocked bool)
}

type stepProgress struct {
	waiting  int // Steps before this one that have yet to reach the milestone that it needs.
	unproven int // Steps before this one that are not proven, and this one until it ends.
	blocked  bool
	released bool
	spoiled  bool // This step or one before it has failed.
}

// startSchedule starts the steps that wait for nothing.
func startSchedule(steps []plan.Step, start func(index int, blocked bool)) *schedule {
	s := &schedule{steps: steps, progress: make([]stepProgress, len(steps)), start: start, followers: followersOf(steps)}
	for i, step := range steps {
		s.progress[i] = stepProgress{waiting: len(step.After), unproven: len(step.After) + 1}
	}
	for i, step := range steps {
		if len(step.After) == 0 {
			start(i, false)
		}
	}
	return s
}

func followersOf(steps []plan.Step) dag.Graph {
	graph := make(dag.Graph, len(steps))
	for i, step := range steps {
		graph[i] = step.After
	}
	return graph.Reversed()
}

// release lets go the followers that need only the step's change.
func (s *schedule) release(index int, ok bool) {
	if s.progress[index].released {
		return
	}
	s.progress[index].released = true
	for _, next := range s.followers[index] {
		if !s.steps[next].NeedsHealth {
			s.advance(next, ok)
		}
	}
}

// end notes that a step has nothing more to do or wait for.
func (s *schedule) end(index int, ok bool) {
	s.release(index, ok)
	s.prove(index, ok)
}

func (s *schedule) prove(index int, ok bool) {
	step := &s.progress[index]
	step.spoiled = step.spoiled || !ok
	step.unproven--
	if step.unproven > 0 {
		return
	}
	for _, next := range s.followers[index] {
		if s.steps[next].NeedsHealth {
			s.advance(next, !step.spoiled)
		}
		s.prove(next, !step.spoiled)
	}
}

func (s *schedule) advance(index int, ok bool) {
	step := &s.progress[index]
	step.blocked = step.blocked || !ok
	step.waiting--
	if step.waiting == 0 {
		s.start(index, step.blocked)
	}
}
