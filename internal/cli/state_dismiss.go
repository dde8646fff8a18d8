package cli

import (
	"flag"
)

var stateDismissCommand = command{
	name: "state dismiss", group: stateGroup, args: "ADDRESS", synopsis: "Stop looking for an object that a cut-off run may have left",
	help: "Use it once you know that there is no such object, or that it is not to be managed here. It changes no object.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		return func(args []string) error {
			at, err := parseInstance(args[0])
			if err == nil {
				err = a.project.Dismiss(a.ctx, at)
			}
			return a.succeed(err, "berth no longer looks for an earlier object of %s.", at)
		}
	},
}
