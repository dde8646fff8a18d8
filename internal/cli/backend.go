package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/config"
	"berth/internal/diag"
	"berth/internal/schema"
	"berth/internal/state"
)

var localSchema = &schema.Block{Attributes: map[string]*schema.Attribute{
	"path": {Type: cty.String, Optional: true}, "workspace_dir": {Type: cty.String, Optional: true},
}}

// backend gives the backend that the configuration names, or the sandbox's.
func (a *app) backend(tree *config.Tree) (backend.Backend, error) {
	files, block := local.Backend{Override: a.statePath, Backup: a.backupPath}, tree.Module.Backend
	switch {
	case a.sandbox && a.statePath != "":
		return nil, diag.Error("-state and -sandbox cannot be combined", "The sandbox has a state of its own, so that it never touches a real one.")
	case a.sandbox:
		files.Path, files.WorkspaceDir = filepath.Join(sandboxDir, local.StateFile), filepath.Join(sandboxDir, local.WorkspaceDir)
		return files, nil
	case block == nil:
		return files, nil
	case block.Type != "local":
		return nil, diag.ErrorAt(block.Range, "Unsupported backend", "berth has no %q backend.", block.Type)
	}
	var references []hcl.Traversal
	for _, leaf := range config.Leaves(block.Body) {
		references = append(references, leaf.Expr.Variables()...)
	}
	ctx, diags := tree.StaticContext(references)
	if diags.HasErrors() {
		return nil, diags
	}
	arguments, diags := localSchema.Decode(block.Body, ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	files.Path, files.WorkspaceDir = text(arguments, "path"), text(arguments, "workspace_dir")
	return files, nil
}

func text(object cty.Value, name string) string {
	if value, _ := object.GetAttr(name).Unmark(); !value.IsNull() {
		return value.AsString()
	}
	return ""
}

// readRemoteState serves terraform_remote_state.
func (a *app) readRemoteState(ctx context.Context, kind string, arguments cty.Value, workspace string) (map[string]cty.Value, error) {
	if kind != "local" {
		return nil, fmt.Errorf("berth has no %q backend", kind)
	}
	arguments, err := localSchema.Conform(arguments)
	if err != nil {
		return nil, err
	}
	store, err := local.Backend{Path: text(arguments, "path"), WorkspaceDir: text(arguments, "workspace_dir")}.Store(cmp.Or(workspace, backend.DefaultWorkspace))
	if err != nil {
		return nil, err
	}
	data, err := store.Read(ctx)
	if len(data) == 0 {
		return nil, err
	}
	stored, decodeErr := state.Decode(data)
	if err = errors.Join(err, decodeErr); err != nil {
		return nil, err
	}
	outputs := map[string]cty.Value{}
	for name, output := range stored.Outputs {
		outputs[name] = output.Value
	}
	return outputs, nil
}
