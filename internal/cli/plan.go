package cli

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/base/diag"
	"berth/internal/base/disk"
	"berth/internal/engine/apply"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/config"
	"berth/internal/render"
)

// planning is a configuration and its open state.
type planning struct {
	tree    *config.Tree
	session *backend.Session
	inputs  planner.Inputs
}

func (a *app) makePlan(r *request, operation string, generate bool) (*plan.Plan, planning, error) {
	var p planning
	err := r.settle(a.workspace())
	if err == nil {
		p.tree, err = a.load(r.Mode == plan.Destroy)
	}
	if err == nil {
		p.session, err = a.open(p.tree, operation)
	}
	if err == nil {
		p.inputs, err = a.prepare(p.tree, p.session, r.Time)
	}
	if err != nil {
		return nil, p, err
	}
	stored := p.session.Latest().Clone()
	a.nameRegistries(p.tree, stored.Registries)
	made, diags := planner.Make(planner.Options{Inputs: p.inputs, Request: r.Request, State: stored, Generate: generate})
	if diags.HasErrors() {
		return nil, p, diags
	}
	if err := a.check(apply.CheckUnsettled(made, p.session.Unsettled)); err != nil {
		return nil, p, err
	}
	a.view.Plan(made)
	diags = append(diags, a.skippedInSandbox(p.tree, made)...)
	diags = append(diags, outgrownPins(p.tree, p.session.State, made)...)
	a.view.Diagnostics(diags)
	for _, d := range diags {
		shown := render.Explain(d, nil, a.secrets)
		made.Warnings = append(made.Warnings, plan.Warning{Address: shown.Address, Summary: shown.Summary, Detail: shown.Detail})
	}
	return made, p, nil
}

// The names under which the peers take the lock.
const (
	planOperation  = "OperationTypePlan"
	applyOperation = "OperationTypeApply"
)

var planCommand = command{
	name: "plan", group: mainGroup, synopsis: "Show what applying the configuration would change",
	help: "It reads every object in the state, compares it with the configuration, and changes nothing.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		r := a.requestFlags(flags, plan.Normal)
		a.stateFlags(flags)
		a.lockFlags(flags)
		out := flags.String("out", "", "Save the plan at this `path`, for \"berth apply\" to carry out exactly.")
		detailed := flags.Bool("detailed-exitcode", false, "Exit with 0 for no changes, 1 for an error and 2 for changes.")
		generated := flags.String("generate-config-out", "", "Write blocks for imports that have none to a new file at this `path`.")
		return func([]string) error {
			if *generated != "" && (r.destroy || r.refreshOnly) {
				return diag.Error("Incompatible options", "-generate-config-out has no meaning with -destroy or -refresh-only, which import nothing.")
			}
			if _, err := os.Lstat(*generated); *generated != "" && !errors.Is(err, fs.ErrNotExist) {
				return diag.Error("Target generated file already exists", "berth writes generated blocks only to a new file. Remove %s, or name another.", *generated)
			}
			made, p, err := a.makePlan(r, planOperation, *generated != "")
			if err != nil {
				return err
			}
			if err := errors.Join(a.writeGenerated(made, *generated), a.savePlan(made, p, *out)); err != nil {
				return err
			}
			if *detailed && !made.Empty() {
				return exitCode(2)
			}
			return nil
		}
	},
}

func (a *app) savePlan(made *plan.Plan, p planning, path string) error {
	if path == "" {
		return nil
	}
	if a.wouldDestroy(path) {
		return diag.Error("Failed to write plan file", "-out=%s would overwrite a state or a part of the configuration. Name another file.", path)
	}
	stored := p.session.Latest()
	origin := plan.Origin{Config: a.loader.Snapshot(), Store: p.session.Store.String(), Sandbox: a.sandbox, Plugins: a.pluginVersions()}
	origin.Files = a.filesOf(made, p.inputs)
	var data []byte
	var err error
	if origin.StateDigest, err = stored.Digest(); err == nil {
		data, err = plan.Saved{Plan: made, Origin: origin}.Encode()
	}
	if err == nil {
		err = disk.Write(path, data)
	}
	if err != nil {
		return failure("Failed to write plan file", err)
	}
	if command := "berth apply "; !a.stream && !made.Empty() {
		if a.sandbox {
			command += "-sandbox "
		}
		a.view.Say("\nSaved the plan to: %s\n\nTo perform exactly these actions, run:\n    %s%q", path, command, path)
	}
	return nil
}

// wouldDestroy reports whether a path names a state, or a file that this run has read.
func (a *app) wouldDestroy(path string) bool {
	for source := range a.sources() {
		if sameFile(source, path) {
			return true
		}
	}
	return a.isOpen(path) || filepath.Base(path) == local.StateFile
}

func (a *app) writeGenerated(made *plan.Plan, path string) error {
	var text strings.Builder
	for _, c := range made.Changes {
		if c.Generated != "" {
			text.WriteString("\n# Imported from " + strconv.Quote(c.ImportID) + ".\n" + c.Generated)
		}
	}
	if text.Len() == 0 {
		return nil
	}
	if err := os.WriteFile(path, []byte("# berth wrote these blocks from the objects as they are. Review them, then plan again.\n"+text.String()), 0o644); err != nil {
		return failure("Failed to write the generated configuration", err)
	}
	a.view.Say("\nThe generated configuration is in %s. Review it, then plan again.", path)
	return nil
}
