package cli

import (
	"flag"

	"berth/internal/project"
)

var (
	taintCommand   = taintingCommand("taint", "Mark an instance to be replaced by the next apply", "has been marked as tainted", true)
	untaintCommand = taintingCommand("untaint", "Take the tainted mark off an instance", "has been successfully untainted", false)
)

func taintingCommand(name, synopsis, success string, tainted bool) command {
	return command{name: name, group: stateGroup, args: "ADDRESS", synopsis: synopsis, setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		allowMissing := flags.Bool("allow-missing", false, "Succeed even if the state has no such instance.")
		return func(args []string) error {
			at, err := parseInstance(args[0])
			if err != nil {
				return err
			}
			switch found, err := a.project.SetTainted(a.ctx, at, tainted); {
			case err != nil:
				return err
			case found:
				a.view.Say("Resource instance %s %s.", at, success)
			case *allowMissing:
				a.view.Say("Resource instance %s is not in the state.", at)
			default:
				return project.NoSuchObject(args[0])
			}
			return nil
		}
	}}
}
