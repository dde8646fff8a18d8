package cli

import (
	"strings"

	"berth/internal/base/diag"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/funcs"
)

// filesOf gives the digests of the files that this run's plan rests on.
func (a *app) filesOf(made *plan.Plan, in planner.Inputs) funcs.Digests {
	for _, path := range planner.Uploads(in, made) {
		a.seen.File(path)
	}
	return a.seen.Digests()
}

// checkFiles refuses a plan whose changes read a file that is no longer as it was. It does so before the first step:
// a value that the plan left unknown is checked nowhere else, and a refusal halfway could leave a replacement undone.
func checkFiles(made *plan.Plan, in planner.Inputs, planned funcs.Digests, summary string) error {
	if len(planned) == 0 {
		return nil
	}
	var seen funcs.Seen
	in.Functions = funcs.Table(funcs.Env{Pure: true, PlanTime: made.Time, Seen: &seen})
	planner.Reread(in, made)
	for _, path := range planner.Uploads(in, made) {
		seen.File(path)
	}
	changed := planned.Changed(seen.Digests())
	if len(changed) == 0 {
		return nil
	}
	return diag.Error(summary, "These files are not as they were when the plan was made:\n\n  - %s\n\nNothing has been applied. Make a new plan.",
		strings.Join(changed, "\n  - "))
}
