package apply

import (
	"berth/internal/base/dag"
	"berth/internal/engine/plan"
)

// schedule says when each step may start. Most steps wait only until the changes just before them are on record.
// A step that needs health waits until every step before it, however far back, has ended, waits for health included.
type schedule struct {
	steps     []plan.Step
	followers dag.Graph
	progress  []stepProgress
	// start is called once for each step. blocked says that something which the step needs has failed.
	start func(index int, blocked bool)
}

type stepProgress struct {
	waiting    int // How many of the steps just before this one still hold it up.
	unfinished int // How many of this step and those just before it have not finished.
	blocked    bool
	isRecorded bool
	failed     bool // This step or one before it has failed.
}

// startSchedule starts the steps that wait for nothing.
func startSchedule(steps []plan.Step, start func(index int, blocked bool)) *schedule {
	s := &schedule{steps: steps, progress: make([]stepProgress, len(steps)), start: start, followers: followersOf(steps)}
	for i, step := range steps {
		s.progress[i] = stepProgress{waiting: len(step.After), unfinished: len(step.After) + 1}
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

// recorded notes that a step's change is on record, and starts the steps that need no more than that.
func (s *schedule) recorded(index int, ok bool) {
	if s.progress[index].isRecorded {
		return
	}
	s.progress[index].isRecorded = true
	for _, next := range s.followers[index] {
		if !s.steps[next].NeedsHealth {
			s.advance(next, ok)
		}
	}
}

// end notes that a step has nothing more to do or wait for.
func (s *schedule) end(index int, ok bool) {
	s.recorded(index, ok)
	s.finishOne(index, ok)
}

// finishOne notes that a step has ended, or that one just before it has finished. A step has finished when all of those have happened.
func (s *schedule) finishOne(index int, ok bool) {
	step := &s.progress[index]
	step.failed = step.failed || !ok
	step.unfinished--
	if step.unfinished > 0 {
		return
	}
	for _, next := range s.followers[index] {
		if s.steps[next].NeedsHealth {
			s.advance(next, !step.failed)
		}
		s.finishOne(next, !step.failed)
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
