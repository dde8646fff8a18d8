package cli

import (
	"flag"
	"maps"
	"slices"

	"berth/internal/addr"
	"berth/internal/backend/local"
	"berth/internal/diag"
	"berth/internal/plan"
	"berth/internal/state"
)

var stateMoveCommand = command{
	name: "state mv", group: stateGroup, args: "SOURCE DESTINATION", synopsis: "Give an instance, resource or module another address",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		dryRun := flags.Bool("dry-run", false, "Only say what would be moved.")
		other := flags.String("state-out", "", "Move into the local state at this `path`.")
		return func(args []string) error {
			var moves map[addr.Instance]addr.Instance
			err := a.edit("state-mv", func(s *state.State) (_ *state.State, err error) {
				if moves, err = plannedMoves(s, args[0], args[1]); err != nil {
					return nil, err
				}
				if *other != "" {
					err = a.moveOut(s, moves, *other, *dryRun)
				} else if err = checkFree(s, moves, true); err == nil {
					s, err = s.Rename(moves)
				}
				if err != nil || *dryRun {
					return nil, err
				}
				return s, nil
			})
			if err != nil {
				return err
			}
			for _, from := range slices.SortedFunc(maps.Keys(moves), addr.Instance.Compare) {
				a.view.Say("%s %q to %q", map[bool]string{true: "Would move", false: "Move"}[*dryRun], from, moves[from])
			}
			if !*dryRun {
				a.view.Say("Successfully moved %d object(s).", len(moves))
			}
			return nil
		}
	},
}

func plannedMoves(s *state.State, source, destination string) (map[addr.Instance]addr.Instance, error) {
	from, err := addr.ParseTarget(source)
	if err != nil {
		return nil, failure("Invalid source address", err)
	}
	to, err := addr.ParseTarget(destination)
	if err != nil {
		return nil, failure("Invalid target address", err)
	}
	if to.IsModule() && !from.IsModule() {
		to.Resource, to.Key = from.Resource, from.Key
	}
	if from.IsModule() != to.IsModule() || from.Resource.Mode != to.Resource.Mode || from.Resource.Type != to.Resource.Type {
		return nil, diag.Error("Invalid state move request", "A module can move only to a module, and a resource only to one of the same type.")
	}
	moves := map[addr.Instance]addr.Instance{}
	for at := range s.Objects {
		if next, covered := (plan.Move{From: from, To: to}).Apply(at.Instance); covered {
			moves[at.Instance] = next
		}
	}
	if len(moves) == 0 {
		return nil, noSuchObject(source)
	}
	return moves, nil
}

// checkFree refuses moves to addresses that are taken. Within one state, an address that is moved away from is free.
func checkFree(s *state.State, moves map[addr.Instance]addr.Instance, within bool) error {
	for from, to := range moves {
		if _, leaves := moves[to]; s.Objects[to.Current()] != nil && (!within || !leaves || from == to) {
			return diag.Error("Invalid target address", "Cannot move to %s: there is already a resource instance at that address.", to)
		}
	}
	return nil
}

// moveOut stores the objects in another state before it takes them out of this one, so that a crash between loses none.
func (a *app) moveOut(s *state.State, moves map[addr.Instance]addr.Instance, path string, dryRun bool) error {
	if a.sandbox {
		return diag.Error("-state-out and -sandbox cannot be combined", "The sandbox never touches another state.")
	}
	session, err := a.openStore(&local.File{Path: path, Backup: path + ".backup"}, "state-mv")
	if err != nil {
		return err
	}
	other := session.Latest().Clone()
	if err := checkFree(other, moves, false); err != nil || dryRun {
		return err
	}
	leaving := state.New()
	for at, object := range s.Objects {
		if _, moved := moves[at.Instance]; moved {
			leaving.Set(at, object)
			s.Set(at, nil)
			if provider := object.Provider.Provider; other.Registries[provider] == "" {
				other.Registries[provider] = s.Registries[provider]
			}
		}
	}
	if leaving, err = leaving.Rename(moves); err != nil {
		return err
	}
	maps.Copy(other.Objects, leaving.Objects)
	return a.save(session, other)
}
