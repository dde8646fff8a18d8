package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"berth/internal/base/diag"
	"berth/internal/engine/apply"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/config"
)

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
	a.sandbox = a.sandbox || saved.Sandbox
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
	ap.saved = true
	p := planning{tree: tree}
	if p.session, err = ap.open(tree, applyOperation); err != nil {
		return err
	}
	if p.inputs, err = ap.prepare(tree, p.session, saved.Time); err != nil {
		return err
	}
	switch digest, err := p.session.State.Digest(); {
	case err != nil:
		return err
	case p.session.Store.String() != saved.Store:
		return diag.Error("Saved plan is for another state", "It was made for the state at %s, and this run uses %s.", saved.Store, p.session.Store)
	case digest != saved.StateDigest:
		return diag.Error(planner.Stale, "The state has changed since the plan was made, so the plan may no longer be right. Make a new one.")
	}
	if err := ap.check(planner.CheckPlaces(p.inputs, saved.Plan)); err != nil {
		return err
	}
	if err := checkFiles(saved.Plan, p.inputs, saved.Files, planner.Stale); err != nil {
		return err
	}
	ap.view.Diagnostics(ap.skippedInSandbox(tree, saved.Plan))
	made, vanished, diags := planner.Revive(p.inputs, saved.Plan)
	if diags.HasErrors() {
		return diags
	}
	if len(vanished) > 0 {
		if err := checkFiles(made, p.inputs, saved.Files, planner.Stale); err != nil {
			return err
		}
	}
	if err := ap.check(apply.CheckUnsettled(made, p.session.Unsettled)); err != nil {
		return err
	}
	for _, at := range vanished {
		ap.view.Say("%s was deleted after the plan was saved. It is created again with the planned values.", at)
	}
	return ap.carryOut(made, p)
}

func (ap *applying) checkSaved(saved *plan.Saved) error {
	if name := ap.request.conflictWith(saved.Request); name != "" {
		return diag.Error("-"+name+" cannot change a saved plan", `Give it to "berth plan" instead.`)
	}
	installed := ap.pluginVersions()
	for at, version := range saved.Plugins {
		if now, locked := installed[at]; locked && now != version {
			return diag.Error("Inconsistent dependency lock file", "The plan was made with version %s of %s, and the lock file now selects %s. Make a new plan.", version, at, now)
		}
	}
	switch {
	case ap.runProvisioners && !saved.Sandbox:
		return errProvisionersNeedSandbox()
	case ap.sandbox && !saved.Sandbox:
		return diag.Error("Saved plan is not for the sandbox", `It was made for real AWS. Make one with "berth plan -sandbox -out=FILE".`)
	case saved.Workspace != ap.workspaceIn(saved.Sandbox):
		return diag.Error("Saved plan is for another workspace", "It was made in %q, and %q is selected.", saved.Workspace, ap.workspaceIn(saved.Sandbox))
	case slices.ContainsFunc(saved.Changes, func(c *plan.Change) bool { return c.Generated != "" }):
		return errors.New("this plan imports objects whose blocks were only just generated. Review them, then make a new plan")
	}
	return nil
}
