package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/session"
	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/backend/setup"
	"berth/internal/base/diag"
	"berth/internal/lang/config"
	"berth/internal/lang/mark"
)

func (a *app) backendOptions() setup.Options {
	return setup.Options{
		DataDir: dataDir(), Session: session.Options{Version: Version, Log: a.log, Notify: a.notices}, Secrets: a.secrets, StatePath: a.statePath, BackupPath: a.backupPath,
		Unprotected: func(reason error) {
			a.view.Diagnostics(diag.Warning("A crash can be recovered only from this directory",
				"%s. The journal is kept in %s instead, and the state is stored every few seconds. "+
					"If this run is killed and that directory is lost, so is the record of its last creates.", sentence(reason.Error()), dataDir()))
		},
	}
}

// backend gives the backend that the configuration names, or the sandbox's.
func (a *app) backend(tree *config.Tree) (backend.Backend, error) {
	switch {
	case a.sandbox && a.statePath != "":
		return nil, diag.Error("-state and -sandbox cannot be combined", "The sandbox has a state of its own, so that it never touches a real one.")
	case a.sandbox && a.backupPath != "" && a.backupPath != "-":
		return nil, diag.Error("-backup and -sandbox cannot be combined", "The sandbox keeps its state's backup in %s/, so that it overwrites no real one.", sandboxDir)
	case a.sandbox:
		return local.Backend{Path: filepath.Join(sandboxDir, local.StateFile), WorkspaceDir: filepath.Join(sandboxDir, local.WorkspaceDir), Backup: a.backupPath}, nil
	}
	declared, diags := setup.Declared(tree)
	if diags.HasErrors() {
		return nil, diags
	}
	recorded, err := setup.Recorded(dataDir(), declared)
	if err != nil {
		return nil, failure("Cannot tell which backend is in use", err)
	}
	chosen := declared.Keeping(recorded)
	switch {
	case recorded != nil && !chosen.Same(*recorded):
		return nil, errBackendChanged()
	case recorded == nil && !chosen.Plain() && (chosen.Kind != setup.Local || a.hasStates(local.Backend{})):
		return nil, diag.ErrorAt(tree.Module.Backend.Range, "Backend initialization required",
			`Run "berth init" first. It takes any -backend-config, and offers to move a local state to the backend.`)
	}
	opened, err := chosen.Open(a.ctx, a.backendOptions())
	return opened, failure("Cannot use the "+chosen.Kind+" backend", err)
}

func errBackendChanged() error {
	return diag.Error("Backend configuration changed",
		`It is not the one that init set up here. Run "berth init -migrate-state" to move the state, or "berth init -reconfigure" to use the new backend as it is.`)
}

// readRemoteState serves terraform_remote_state.
func (a *app) readRemoteState(ctx context.Context, kind string, arguments cty.Value, workspace string) (map[string]cty.Value, error) {
	if a.sandbox && kind != setup.Local {
		return nil, errors.New("with -sandbox, berth reaches no real backend. Give the values that it would read by other means, or use a local state")
	}
	options := a.backendOptions()
	options.StatePath, options.BackupPath = "", ""
	where, err := setup.Choice{Kind: kind, Arguments: setup.Arguments(arguments)}.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	store, err := where.Store(workspace)
	if err != nil {
		return nil, err
	}
	stored, err := backend.Peek(ctx, store)
	if err != nil || stored.Format == 0 {
		return nil, err
	}
	outputs := map[string]cty.Value{}
	for name, output := range stored.Outputs {
		outputs[name] = output.Value
		if output.Sensitive { // The peers drop the mark here, but the text can still be hidden.
			a.secrets.Add(output.Value.Mark(mark.Sensitive))
		}
	}
	return outputs, nil
}
