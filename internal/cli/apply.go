package cli

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"

	"berth/internal/apply"
	"berth/internal/config"
	"berth/internal/diag"
	"berth/internal/funcs"
	"berth/internal/plan"
)

// applying holds the flags of apply and its kin.
type applying struct {
	*app
	request  *request
	approved bool
	wait     bool
	saved    bool
}

func (a *app) applyFlags(flags *flag.FlagSet, mode plan.Mode) *applying {
	ap := &applying{app: a, request: a.requestFlags(flags, mode), approved: mode == plan.RefreshOnly}
	a.writeFlags(flags)
	if mode != plan.RefreshOnly {
		flags.BoolVar(&ap.approved, "auto-approve", false, "Do not ask before making the changes.")
	}
	return ap
}

var applyCommand = command{
	name: "apply", group: mainGroup, args: "[PLAN]", synopsis: "Create or change what the configuration describes",
	help: `It shows a plan and asks before it changes anything. Given a file saved by "berth plan -out", it carries out that plan without asking.`,
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		ap := a.applyFlags(flags, plan.Normal)
		flags.BoolVar(&ap.wait, "wait", false, "Follow each service's deployment, and fail if its tasks do.")
		return func(args []string) error {
			if len(args) == 0 {
				return ap.planAndApply()
			}
			var misplaced error
			flags.Visit(func(f *flag.Flag) {
				// Drivers pass -refresh=true to every apply, and it asks for nothing that the plan has not done.
				if slices.Contains(ap.request.names, f.Name) && f.Value.String() != f.DefValue || slices.Contains([]string{"target", "exclude", "replace", "adopt", "skip-check", "keep-images"}, f.Name) {
					misplaced = diag.Error("-"+f.Name+" cannot change a saved plan", `Give it to "berth plan" instead.`)
				}
			})
			if misplaced != nil {
				return misplaced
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
	made, p, err := ap.makePlan(ap.request, applyOperation, false)
	if err != nil {
		return err
	}
	if !ap.approved && !made.Empty() {
		where := ""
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
		if err != nil {
			return err
		}
	}
	return ap.carryOut(made, p)
}

func (ap *applying) carryOut(made *plan.Plan, p planning) error {
	p.inputs.Functions = funcs.Table(funcs.Env{PlanTime: made.Time})
	maps.Copy(p.session.State.Registries, made.Prior.Registries)
	if len(made.Steps) > 0 && !ap.stream {
		ap.view.Say("")
	}
	observe, stop := ap.view.Progress(made)
	journal := p.session.Journal(ap.ctx)
	result := apply.Run(apply.Options{
		Inputs: p.inputs, Plan: made, Stored: p.session.State, Journal: journal, Saved: ap.saved, Wait: ap.wait, Observe: observe,
	})
	stop()
	if result.Unsettled {
		p.session.Keep(journal)
	}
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

// readPlan reads a saved plan, and from then on takes configuration and variables from it alone.
func (a *app) readPlan(path string) (*plan.Saved, *config.Tree, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, failure("Failed to load the plan file", err)
	}
	saved, err := plan.Decode(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s cannot be used: %w", path, err)
	}
	a.loader, a.variables.saved = config.NewSnapshotLoader(saved.Config), saved.Variables
	if err := a.startInstaller(nil); err != nil {
		return nil, nil, err
	}
	tree, diags := a.loadWith(nil)
	if diags.HasErrors() && !config.IsEmpty(diags) {
		return nil, nil, diags
	}
	for _, c := range saved.Changes {
		a.secrets.Add(c.Before)
		a.secrets.Add(c.After)
	}
	return saved, tree, nil
}

func (ap *applying) applySaved(path string) error {
	saved, tree, err := ap.readPlan(path)
	if err != nil {
		return failure("Failed to load the plan file", err)
	}
	if err := ap.checkSaved(saved); err != nil {
		return err
	}
	ap.sandbox, ap.saved = saved.Sandbox, true
	p := planning{tree: tree}
	if p.session, err = ap.open(tree, applyOperation); err != nil {
		return err
	}
	if p.inputs, err = ap.prepare(tree, p.session, saved.Time, true); err != nil {
		return err
	}
	switch digest, err := p.session.State.Digest(); {
	case err != nil:
		return err
	case p.session.Store.String() != saved.Store:
		return diag.Error("Saved plan is for another state", "It was made for the state at %s, and this run uses %s.", saved.Store, p.session.Store)
	case digest != saved.StateDigest:
		return diag.Error("Saved plan is stale", "The state has changed since the plan was made, so the plan may no longer be right. Make a new one.")
	}
	if outside := ap.outsideSandbox(tree, saved.Plan); outside != nil && !ap.approved {
		ap.view.Diagnostics(outside)
		if err := ap.confirm("Apply", "Do you want to go on?", "Part of this plan acts outside the sandbox."); err != nil {
			return err
		}
	}
	made, vanished, diags := plan.Revive(p.inputs, saved.Plan)
	if diags.HasErrors() {
		return diags
	}
	for _, at := range vanished {
		ap.view.Say("%s was deleted after the plan was saved. It is created again with the planned values.", at)
	}
	return ap.carryOut(made, p)
}

func (ap *applying) checkSaved(saved *plan.Saved) error {
	installed := ap.pluginVersions()
	for at, version := range saved.Plugins {
		if now, locked := installed[at]; locked && now != version {
			return diag.Error("Inconsistent dependency lock file", "The plan was made with version %s of %s, and the lock file now selects %s. Make a new plan.", version, at, now)
		}
	}
	switch {
	case ap.sandbox && !saved.Sandbox:
		return diag.Error("Saved plan is not for the sandbox", `It was made for real AWS. Make one with "berth plan -sandbox -out=FILE".`)
	case saved.Workspace != ap.workspaceIn(saved.Sandbox):
		return diag.Error("Saved plan is for another workspace", "It was made in %q, and %q is selected.", saved.Workspace, ap.workspaceIn(saved.Sandbox))
	case slices.ContainsFunc(saved.Changes, func(c *plan.Change) bool { return c.Generated != "" }):
		return errors.New("this plan imports objects whose blocks were only just generated. Review them, then make a new plan")
	}
	return nil
}
