package cli

import (
	"flag"

	"berth/internal/base/diag"
	"berth/internal/lang/addr"
	"berth/internal/project"
)

var stateCommands = []command{
	stateListCommand, stateShowCommand, stateMoveCommand, stateRemoveCommand,
	statePullCommand, statePushCommand, stateDismissCommand, replaceProviderCommand,
}

func parseInstance(text string) (addr.Instance, error) {
	at, err := addr.ParseInstance(text)
	if err != nil {
		return at, diag.Error("Invalid address", "%q is not the address of a resource instance: %s.", text, err)
	}
	return at, nil
}

var stateListCommand = command{
	name: "state list", resultOnly: true, group: stateGroup, args: "[ADDRESS...]", synopsis: "List the instances in the state",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.stateFlags(flags)
		id := flags.String("id", "", "List only instances with this `id`.")
		return func(args []string) error {
			s, err := a.project.State(a.ctx)
			if err != nil {
				return err
			}
			if s.Format == 0 && s.Empty() {
				return diag.Error("No state file was found", "Nothing has been applied here yet. If the state is the sandbox's, add -sandbox.")
			}
			listed := s.Addresses()
			if len(args) > 0 {
				if listed, err = project.Matching(s.State, args); err != nil {
					return err
				}
			}
			for i, at := range listed {
				if (i == 0 || listed[i-1].Instance != at.Instance) && (*id == "" || s.Objects[at].ID() == *id) {
					a.human.Result("%s", at.Instance)
				}
			}
			return nil
		}
	},
}

var stateShowCommand = command{
	name: "state show", resultOnly: true, group: stateGroup, args: "ADDRESS", synopsis: "Show one instance in the state",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.stateFlags(flags)
		a.sensitiveFlag(flags)
		return func(args []string) error {
			at, err := parseInstance(args[0])
			if err != nil {
				return err
			}
			s, err := a.project.State(a.ctx)
			if err != nil {
				return err
			}
			if s.Objects[at.Current()] == nil {
				return project.NoSuchObject(args[0])
			}
			return a.showObjects(s, []addr.Object{at.Current()})
		}
	},
}

var stateRemoveCommand = command{
	name: "state rm", group: stateGroup, args: "ADDRESS...", synopsis: "Forget instances, and leave their objects alone",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		dryRun := flags.Bool("dry-run", false, "Only say what would be removed.")
		return func(args []string) error {
			removed, err := a.project.Forget(a.ctx, args, *dryRun)
			if err != nil {
				return err
			}
			verb := "Removed"
			if *dryRun {
				verb = "Would remove"
			}
			for _, at := range removed {
				a.view.Say("%s %s", verb, at)
			}
			if !*dryRun {
				a.view.Say("Successfully removed %d resource instance(s).", len(removed))
			}
			return nil
		}
	},
}

var replaceProviderCommand = command{
	name: "state replace-provider", group: stateGroup, args: "FROM TO", synopsis: "Give objects another provider",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		approved := flags.Bool("auto-approve", false, "Do not ask.")
		a.inputFlag(flags)
		return func(args []string) error {
			from, _, err := addr.ParseProvider(args[0])
			if err != nil {
				return diag.Failure("Invalid provider address", err)
			}
			to, registry, err := addr.ParseProvider(args[1])
			if err != nil {
				return diag.Failure("Invalid provider address", err)
			}
			count := 0
			err = a.project.ReplaceProvider(a.ctx, from, to, registry, func(objects []addr.Object) error {
				for _, at := range objects {
					a.view.Say("  %s", at)
				}
				if count = len(objects); count == 0 || *approved {
					return nil
				}
				return a.confirm("Replacing the provider", "Do you want to make these changes?", "These objects will belong to "+to.Source(registry)+".")
			})
			if err == nil {
				a.view.Say("Successfully replaced provider for %d resources.", count)
			}
			return err
		}
	},
}
