package plan

import (
	"time"

	"github.com/zclconf/go-cty/cty"
)

// EventKind is what an event reports.
type EventKind uint8

// The kinds of event. Each step that starts ends with Finished or Failed; one that never starts is Skipped.
const (
	Started EventKind = iota + 1
	Waiting
	// Watching is Waiting for a step whose change has been made, and is not healthy yet.
	Watching
	Output
	Finished
	Failed
	Skipped
)

// Event is news of one step.
type Event struct {
	Kind   EventKind
	Step   int
	Change *Change
	// Action is the part of the change that this step does; never Replace.
	Action Action
	// Shared says that the step only adds or drops a record of an object that has other holders.
	Shared  bool
	Text    string    // What it waits for, or a line from a provisioner.
	Value   cty.Value // The object, where there is one.
	Elapsed time.Duration
}
