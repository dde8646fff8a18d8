package cli

import (
	"flag"
)

var forceUnlockCommand = command{
	name: "force-unlock", group: stateGroup, args: "LOCK_ID", synopsis: "Release a lock that a run left behind",
	help: "Be sure that the run has ended. The next run then takes over what it had done.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.sandboxFlag(flags)
		a.variables.flags(flags)
		force := flags.Bool("force", false, "Do not ask.")
		return func(args []string) error {
			tree, err := a.loadRoot()
			if err != nil {
				return err
			}
			where, err := a.backend(tree)
			if err != nil {
				return err
			}
			store, err := where.Store(a.workspace())
			a.input = true
			if err == nil && !*force {
				err = a.confirm("force-unlock", "Do you really want to force-unlock?", "If the run that holds the lock is still going, both may write the state.")
			}
			if err != nil {
				return err
			}
			if err := store.Unlock(a.ctx, args[0]); err != nil {
				return failure("Failed to unlock state", err)
			}
			a.human.Success("The state has been successfully unlocked!")
			return nil
		}
	},
}
