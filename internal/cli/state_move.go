package cli

import (
	"flag"
	"maps"
	"slices"

	"berth/internal/lang/addr"
	"berth/internal/project"
)

var stateMoveCommand = command{
	name: "state mv", group: stateGroup, args: "SOURCE DESTINATION", synopsis: "Give an instance, resource or module another address",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		dryRun := flags.Bool("dry-run", false, "Only say what would be moved.")
		other := flags.String("state-out", "", "Move into the local state at this `path`.")
		return func(args []string) error {
			moves, err := a.project.Move(a.ctx, project.Move{Source: args[0], Destination: args[1], StateOut: *other, DryRun: *dryRun})
			if err == nil {
				a.reportMoves(moves, *dryRun)
			}
			return err
		}
	},
}

func (a *app) reportMoves(moves map[addr.Instance]addr.Instance, dryRun bool) {
	verb := "Move"
	if dryRun {
		verb = "Would move"
	}
	for _, from := range slices.SortedFunc(maps.Keys(moves), addr.Instance.Compare) {
		a.view.Say("%s %q to %q", verb, from, moves[from])
	}
	if !dryRun {
		a.view.Say("Successfully moved %d object(s).", len(moves))
	}
}
