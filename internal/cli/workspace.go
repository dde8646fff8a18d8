package cli

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"berth/internal/backend"
	"berth/internal/base/diag"
	"berth/internal/lang/addr"
	"berth/internal/state"
)

// workspaceFile holds the name of the selected workspace.
const workspaceFile = "environment"

func workspacePath(sandbox bool) string {
	if sandbox {
		return filepath.Join(sandboxDir, workspaceFile)
	}
	return filepath.Join(dataDir(), workspaceFile)
}

func (a *app) workspace() string { return a.workspaceIn(a.sandbox) }

func (a *app) workspaceIn(sandbox bool) string {
	selected, _ := os.ReadFile(workspacePath(sandbox)) // With no file, the default is selected.
	return cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), backend.DefaultWorkspace)
}

// workspaces is the backend, with its workspaces listed.
type workspaces struct {
	*app
	backend.Backend
	names []string
}

func workspaceCommand(name, args, synopsis string, setup func(*app, *flag.FlagSet) func(w workspaces, name string) error) command {
	return command{name: "workspace " + name, resultOnly: name == "list", group: stateGroup, args: args, synopsis: synopsis, setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.sandboxFlag(flags)
		a.variables.flags(flags)
		run := setup(a, flags)
		return func(args []string) error {
			name := strings.Join(args, "")
			if err := backend.CheckWorkspace(name); err != nil && len(args) > 0 {
				return failure("Invalid workspace name", err)
			}
			tree, err := a.loadRoot()
			w := workspaces{app: a}
			if err == nil {
				w.Backend, err = a.backend(tree)
			}
			if err == nil {
				w.names, err = w.Workspaces(a.ctx)
			}
			if err == nil {
				err = run(w, name)
			}
			return failure("Cannot use the workspaces", err)
		}
	}}
}

var workspaceCommands = []command{
	workspaceCommand("list", "", "List the workspaces", func(*app, *flag.FlagSet) func(workspaces, string) error {
		return func(w workspaces, _ string) error {
			for _, name := range w.names {
				marker := " "
				if name == w.workspace() {
					marker = "*"
				}
				w.human.Result("%s %s", marker, name)
			}
			w.human.Result("")
			return nil
		}
	}),
	{name: "workspace show", resultOnly: true, group: stateGroup, synopsis: "Show the selected workspace", setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.sandboxFlag(flags)
		return func([]string) error {
			a.human.Result("%s", a.workspace())
			return nil
		}
	}},
	workspaceCommand("new", "NAME", "Create a workspace, and select it", func(a *app, flags *flag.FlagSet) func(workspaces, string) error {
		a.lockFlags(flags)
		from := flags.String("state", "", "Start from a copy of the state at this `path`.")
		return func(w workspaces, name string) error { return w.create(name, *from) }
	}),
	workspaceCommand("select", "NAME", "Select a workspace", func(_ *app, flags *flag.FlagSet) func(workspaces, string) error {
		orCreate := flags.Bool("or-create", false, "Create the workspace if it does not exist.")
		return func(w workspaces, name string) error {
			if !slices.Contains(w.names, name) {
				if *orCreate {
					return w.create(name, "")
				}
				return w.missing(name)
			}
			return w.choose(name, "Switched to workspace %q.")
		}
	}),
	workspaceCommand("delete", "NAME", "Delete a workspace", func(a *app, flags *flag.FlagSet) func(workspaces, string) error {
		a.lockFlags(flags)
		force := flags.Bool("force", false, "Delete it even if its state still records objects.")
		return func(w workspaces, name string) error { return w.remove(name, *force) }
	}),
}

func (w workspaces) missing(name string) error {
	return diag.Error(`Workspace "`+name+`" doesn't exist`, `Create it with "berth workspace new".%s`, diag.Suggest(name, slices.Values(w.names)))
}

func (w workspaces) checkOverride(name string) error {
	if set := os.Getenv("TF_WORKSPACE"); set != "" && set != name {
		return diag.Error("The workspace is overridden", "TF_WORKSPACE selects %q. Unset it to select another.", set)
	}
	return nil
}

func (w workspaces) choose(name, success string) error {
	path := workspacePath(w.sandbox)
	if err := w.checkOverride(name); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name), 0o644)); err != nil {
		return err
	}
	w.human.Success(success, name)
	return nil
}

func (w workspaces) session(name, operation string) (*backend.Session, error) {
	store, err := w.Store(name)
	if err != nil {
		return nil, err
	}
	return w.openStore(store, operation)
}

func (w workspaces) create(name, from string) (err error) {
	if slices.Contains(w.names, name) {
		return diag.Error(`Workspace "`+name+`" already exists`, `Select it with "berth workspace select".`)
	}
	var initial *state.State
	if err = w.checkOverride(name); err == nil && from != "" {
		initial, err = w.readStateFile(from)
	}
	if err == nil {
		err = w.Create(w.ctx, name)
	}
	if err == nil && initial != nil {
		var session *backend.Session
		if session, err = w.session(name, "workspace-new"); err == nil {
			err = session.Replace(w.ctx, initial)
		}
	}
	if err != nil {
		return err
	}
	return w.choose(name, "Created and switched to workspace %q!")
}

func (w workspaces) remove(name string, force bool) error {
	switch {
	case !slices.Contains(w.names, name):
		return w.missing(name)
	case name == backend.DefaultWorkspace:
		return diag.Error("Cannot delete the default workspace", "It always exists.")
	case name == w.workspace():
		return diag.Error(`Workspace "`+name+`" is your active workspace`, "Select another one first.")
	}
	session, err := w.session(name, "workspace-delete")
	if err != nil {
		return err
	}
	inUse := slices.ContainsFunc(session.Latest().Addresses(), func(at addr.Object) bool { return at.Mode == addr.Managed })
	if (inUse || session.Leftover != nil) && !force {
		return diag.Error("Workspace is not empty", "The state of %q still records objects, which nothing would track afterwards. Destroy them first, or add -force.", name)
	}
	if err := errors.Join(session.Store.RemoveJournal(w.ctx), session.Close(w.ctx), w.Delete(w.ctx, name)); err != nil {
		return err
	}
	w.human.Success("Deleted workspace %q!", name)
	return nil
}
