package cli

import (
	"flag"
	"slices"
	"time"

	"berth/internal/base/diag"
	"berth/internal/state"
)

var stateDismissCommand = command{
	name: "state dismiss", group: stateGroup, args: "ADDRESS", synopsis: "Stop looking for an object that a cut-off run may have left",
	help: "Use it once you know that there is no such object, or that it is not to be managed here. It changes no object.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		return func(args []string) error {
			at, err := parseInstance(args[0])
			if err != nil {
				return err
			}
			tree, err := a.loadRoot()
			if err != nil {
				return err
			}
			session, err := a.open(tree, "state-dismiss")
			if err != nil {
				return err
			}
			dismissed := func(intent state.Intent) bool { return intent.At.Instance == at }
			if session.Leftover == nil || !slices.ContainsFunc(session.Leftover.Open, dismissed) {
				return diag.Error("Nothing to dismiss", `No create of %s is unsettled. "berth plan" lists those that are.`, at)
			}
			session.Leftover.Open = slices.DeleteFunc(session.Leftover.Open, dismissed)
			if _, err := a.prepare(tree, session, time.Now()); err != nil {
				return err
			}
			a.human.Success("berth no longer looks for an earlier object of %s.", at)
			return nil
		}
	},
}
