package cli

import (
	"flag"
	"maps"
	"os"
	"slices"

	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/base/diag"
	"berth/internal/engine/planner"
	"berth/internal/lang/addr"
	"berth/internal/state"
)

var stateMoveCommand = command{
	name: "state mv", group: stateGroup, args: "SOURCE DESTINATION", synopsis: "Give an instance, resource or module another address",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		dryRun := flags.Bool("dry-run", false, "Only say what would be moved.")
		other := flags.String("state-out", "", "Move into the local state at this `path`.")
		return func(args []string) error {
			move, err := parseMove(args[0], args[1])
			if err != nil {
				return err
			}
			moves := map[addr.Instance]addr.Instance{}
			err = a.edit("state-mv", func(s *state.State) (_ *state.State, err error) {
				for at := range s.Objects {
					if next, covered := move.Apply(at.Instance); covered {
						moves[at.Instance] = next
					}
				}
				switch {
				case len(moves) == 0:
					err = noSuchObject(args[0])
				case *other != "" && !a.isOpen(*other):
					err = a.moveOut(s, move, moves, *other, *dryRun)
				default:
					if err = checkFree(s, move, moves, true); err == nil {
						s, err = s.Rename(moves)
					}
				}
				if err != nil || *dryRun {
					return nil, err
				}
				return s, nil
			})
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

// isOpen reports whether a path names a local state that this run has open, however it is spelt.
func (a *app) isOpen(path string) bool {
	return slices.ContainsFunc(a.stores, func(store backend.Store) bool {
		file, isLocal := store.(*local.File)
		return isLocal && sameFile(file.Path, path)
	})
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func parseMove(source, destination string) (move planner.Move, err error) {
	from, err := addr.ParseTarget(source)
	if err != nil {
		return move, failure("Invalid source address", err)
	}
	to, err := addr.ParseTarget(destination)
	if err != nil {
		return move, failure("Invalid target address", err)
	}
	if to.IsModule() && !from.IsModule() {
		to.Resource, to.Key = from.Resource, from.Key
	}
	if from.IsModule() != to.IsModule() || from.Resource.Mode != to.Resource.Mode || from.Resource.Type != to.Resource.Type {
		return move, diag.Error("Invalid state move request", "A module can move only to a module, and a resource only to one of the same type.")
	}
	return planner.Move{From: from, To: to}, nil
}

// checkFree refuses moves to addresses that are taken, and to merge one resource or module into another.
// Within one state, an address that is moved away from is free.
func checkFree(s *state.State, move planner.Move, moves map[addr.Instance]addr.Instance, within bool) error {
	arriving, merges := map[addr.Instance]bool{}, move.To.IsModule()
	for from, to := range moves {
		arriving[to] = true
		merges = merges || from.Key != addr.NoKey && move.From.Key == addr.NoKey
	}
	for _, at := range s.Addresses() {
		if to, leaves := moves[at.Instance]; within && leaves && to != at.Instance {
			continue
		}
		if arriving[at.Instance] || merges && move.To.Contains(at.Instance) {
			return diag.Error("Invalid target address", "Cannot move to %s: the state already has %s.", move.To, at)
		}
	}
	return nil
}

// moveOut stores the objects in another state before it takes them out of this one, so that a crash between loses none.
func (a *app) moveOut(s *state.State, move planner.Move, moves map[addr.Instance]addr.Instance, path string, dryRun bool) error {
	if a.sandbox {
		return diag.Error("-state-out and -sandbox cannot be combined", "The sandbox never touches another state.")
	}
	session, err := a.openStore(&local.File{Path: path, Backup: datedBackup(path)}, "state-mv")
	if err != nil {
		return err
	}
	if session.Leftover != nil { // Only its own configuration can find out what that run's last creates made.
		return diag.Error("The other state has an unfinished run",
			`Its journal is %s. Run "berth plan" on that state first.`, session.Store.JournalPath())
	}
	other := session.State.Clone()
	if err := checkFree(other, move, moves, false); err != nil || dryRun {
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
