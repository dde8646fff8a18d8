package cli

import (
	"flag"
)

var forceUnlockCommand = command{
	name: "force-unlock", group: stateGroup, args: "LOCK_ID", synopsis: "Release a lock that a run left behind",
	help: "Be sure that the run has ended. The next run then takes over what it had done.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.sandboxFlag(flags)
		a.variableFlags(flags)
		force := flags.Bool("force", false, "Do not ask.")
		return func(args []string) error {
			err := a.project.ForceUnlock(a.ctx, args[0], func() error {
				if *force {
					return nil
				}
				a.input = true
				return a.confirm("force-unlock", "Do you really want to force-unlock?",
					"If the run that holds the lock is still going, both may write the state.")
			})
			return a.succeed(err, "The state has been successfully unlocked!")
		}
	},
}
