package cli

import (
	"flag"
	"slices"
	"strings"

	"berth/internal/backend"
	"berth/internal/base/diag"
	"berth/internal/project"
	"berth/internal/state"
)

func workspaceCommand(name, args, synopsis string, setup func(*app, *flag.FlagSet) func(w *project.Workspaces, name string) error) command {
	c := command{name: "workspace " + name, resultOnly: name == "list", group: stateGroup, args: args, synopsis: synopsis}
	c.setup = func(a *app, flags *flag.FlagSet) func([]string) error {
		a.sandboxFlag(flags)
		a.variableFlags(flags)
		run := setup(a, flags)
		return func(args []string) error {
			name := strings.Join(args, "")
			if err := backend.CheckWorkspace(name); err != nil && len(args) > 0 {
				return diag.Failure("Invalid workspace name", err)
			}
			w, err := a.project.Workspaces(a.ctx)
			if err == nil {
				err = run(w, name)
			}
			return diag.Failure("Cannot use the workspaces", err)
		}
	}
	return c
}

var workspaceCommands = []command{
	workspaceCommand("list", "", "List the workspaces", func(a *app, _ *flag.FlagSet) func(*project.Workspaces, string) error {
		return func(w *project.Workspaces, _ string) error {
			for _, name := range w.Names {
				marker := " "
				if name == a.project.Workspace() {
					marker = "*"
				}
				a.human.Result("%s %s", marker, name)
			}
			a.human.Result("")
			return nil
		}
	}),
	{name: "workspace show", resultOnly: true, group: stateGroup, synopsis: "Show the selected workspace",
		setup: func(a *app, flags *flag.FlagSet) func([]string) error {
			a.sandboxFlag(flags)
			return func([]string) error {
				a.human.Result("%s", a.project.Workspace())
				return nil
			}
		}},
	workspaceCommand("new", "NAME", "Create a workspace, and select it", func(a *app, flags *flag.FlagSet) func(*project.Workspaces, string) error {
		a.lockFlags(flags)
		from := flags.String("state", "", "Start from a copy of the state at this `path`.")
		return func(w *project.Workspaces, name string) error { return a.createWorkspace(w, name, *from) }
	}),
	workspaceCommand("select", "NAME", "Select a workspace", func(a *app, flags *flag.FlagSet) func(*project.Workspaces, string) error {
		orCreate := flags.Bool("or-create", false, "Create the workspace if it does not exist.")
		return func(w *project.Workspaces, name string) error {
			if *orCreate && !slices.Contains(w.Names, name) {
				return a.createWorkspace(w, name, "")
			}
			return a.succeed(w.Select(name), "Switched to workspace %q.", name)
		}
	}),
	workspaceCommand("delete", "NAME", "Delete a workspace", func(a *app, flags *flag.FlagSet) func(*project.Workspaces, string) error {
		a.lockFlags(flags)
		force := flags.Bool("force", false, "Delete it even if its state still records objects.")
		return func(w *project.Workspaces, name string) error {
			return a.succeed(w.Delete(name, *force), "Deleted workspace %q!", name)
		}
	}),
}

func (a *app) createWorkspace(w *project.Workspaces, name, from string) (err error) {
	var initial *state.State
	if from != "" {
		if initial, err = a.readStateFile(from); err != nil {
			return err
		}
	}
	return a.succeed(w.Create(name, initial), "Created and switched to workspace %q!", name)
}
