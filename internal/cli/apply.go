package cli

import (
	"flag"
	"fmt"
	"maps"

	"berth/internal/base/diag"
	"berth/internal/engine/apply"
	"berth/internal/engine/plan"
	"berth/internal/lang/funcs"
	"berth/internal/state"
)

// applying holds the flags of apply and its kin.
type applying struct {
	*app
	request  *request
	approved bool
	saved    bool
}

func (a *app) applyFlags(flags *flag.FlagSet, mode plan.Mode) *applying {
	ap := &applying{app: a, request: a.requestFlags(flags, mode), approved: mode == plan.RefreshOnly}
	a.writeFlags(flags)
	if mode != plan.RefreshOnly {
		a.provisionersFlag(flags)
		flags.BoolVar(&ap.approved, "auto-approve", false, "Do not ask before making the changes.")
	}
	return ap
}

var applyCommand = command{
	name: "apply", group: mainGroup, args: "[PLAN]", synopsis: "Create or change what the configuration describes",
	help: `It shows a plan and asks before it changes anything, then waits for each service that it deploys to be healthy. ` +
		`Given a file saved by "berth plan -out", it carries out that plan without asking.`,
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		ap := a.applyFlags(flags, plan.Normal)
		return func(args []string) error {
			if len(args) == 0 {
				return ap.planAndApply()
			}
			return ap.applySaved(args[0])
		}
	},
}

var destroyCommand = command{
	name: "destroy", group: mainGroup, synopsis: "Destroy every object in the state", help: "It shows a plan and asks first.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		ap := a.applyFlags(flags, plan.Destroy)
		return func([]string) error { return ap.planAndApply() }
	},
}

var refreshCommand = command{
	name: "refresh", group: stateGroup, synopsis: "Bring the state up to date with what exists",
	help: `It does not ask. "berth apply -refresh-only" shows the same changes first.`,
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		ap := a.applyFlags(flags, plan.RefreshOnly)
		return func([]string) error { return ap.planAndApply() }
	},
}

func (ap *applying) planAndApply() error {
	if ap.stream && !ap.approved {
		return diag.Error("Plan file or auto-approve required", "berth cannot ask for approval with -json. Apply a saved plan, or add -auto-approve.")
	}
	if ap.runProvisioners && !ap.sandbox {
		return errProvisionersNeedSandbox()
	}
	made, p, err := ap.makePlan(ap.request, applyOperation, false)
	if err != nil {
		return err
	}
	if !ap.approved && !made.Empty() {
		where, files := "", ap.filesOf(made, p.inputs)
		if ap.sandbox {
			where = " in the sandbox"
		} else if made.Workspace != "default" {
			where = fmt.Sprintf(" in workspace %q", made.Workspace)
		}
		switch made.Mode {
		case plan.Destroy:
			err = ap.confirm("Destroy", "Do you really want to destroy all resources"+where+"?", "berth will destroy all that is shown above. There is no undo.")
		case plan.RefreshOnly:
			err = ap.confirm("Apply", "Do you want to record these changes in the state"+where+"?", "berth will change no remote object.")
		default:
			err = ap.confirm("Apply", "Do you want to perform these actions"+where+"?", "berth will perform the actions described above.")
		}
		if err == nil {
			err = checkFiles(made, p.inputs, files, "The plan is stale")
		}
		if err != nil {
			return err
		}
	}
	return ap.carryOut(made, p)
}

func (ap *applying) carryOut(made *plan.Plan, p planning) error {
	p.inputs.Functions = funcs.Table(funcs.Env{PlanTime: made.Time})
	maps.Copy(p.session.State.Registries, made.Prior.Registries)
	journal, err := ap.beginJournal(p.session, made)
	if err != nil {
		return err
	}
	if len(made.Steps) > 0 && !ap.stream {
		ap.view.Say("")
	}
	observe, stop := func(plan.Event) {}, func() {}
	if !ap.concise {
		observe, stop = ap.view.Progress(made)
	}
	result := apply.Run(apply.Options{
		Inputs: p.inputs, Plan: made, Stored: p.session.State, Journal: journal, Saved: ap.saved, Observe: observe,
		Unsettled: p.session.Unsettled, Wait: ap.request.wait.or(!made.NoWait), Provisioning: ap.provisioning(),
		Checkpoint: func(soFar *state.State) { p.session.Checkpoint(ap.ctx, journal, soFar) },
	})
	stop()
	p.session.Unsettled = result.Unsettled
	if err := ap.save(p.session, result.State); err != nil {
		return append(result.Diags, diag.From("", err)...)
	}
	if err := ap.check(result.Diags); err != nil {
		return err
	}
	ap.view.Applied(made.Mode, result.Counts)
	if made.Mode != plan.Destroy {
		ap.view.Outputs(result.State.Outputs)
	}
	return nil
}
