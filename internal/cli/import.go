package cli

import (
	"flag"
)

var importCommand = command{
	name: "import", group: stateGroup, args: "ADDRESS ID", synopsis: "Record an object that already exists",
	help: "The configuration must have a block for the address. An import block does the same as part of a plan.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		a.engineFlags(flags)
		return func(args []string) error {
			at, err := parseInstance(args[0])
			if err == nil {
				err = a.project.Import(a.ctx, at, args[1])
			}
			return a.succeed(err, "Import successful!\n\n%s is now in the state. Run \"berth plan\" to see how it differs from its block.", at)
		}
	},
}
