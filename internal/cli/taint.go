package cli

import (
	"flag"

	"berth/internal/base/diag"
	"berth/internal/lang/addr"
	"berth/internal/state"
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
			outcome := success
			err = a.edit(name, func(s *state.State) (*state.State, error) {
				switch object := s.Objects[at.Current()]; {
				case at.Mode != addr.Managed:
					return nil, diag.Error("Resource instance cannot be tainted", "%s is a data source, which is read anew in every plan.", at)
				case object == nil && *allowMissing:
					outcome = "is not in the state"
					return nil, nil
				case object == nil:
					return nil, noSuchObject(args[0])
				case !tainted && !object.Tainted:
					return nil, diag.Error("Resource instance is not tainted", "%s has no tainted mark to take off.", at)
				default:
					edited := *object
					edited.Tainted = tainted
					s.Set(at.Current(), &edited)
					return s, nil
				}
			})
			if err == nil {
				a.view.Say("Resource instance %s %s.", at, outcome)
			}
			return err
		}
	}}
}
