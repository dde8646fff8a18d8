package cli

import (
	"flag"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"berth/internal/aws/operate"
	"berth/internal/base/diag"
)

var runCommand = command{
	name: "run", resultOnly: true, group: serviceGroup, args: "SERVICE -- COMMAND...",
	synopsis: "Run a command once, in a task like the service's",
	help:     "The task has the service's revision, network and placement, and joins no load balancer. berth shows its log and ends with its exit code. Ctrl-C stops the task. " + serviceHelp,
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.serviceFlags(flags)
		container := flags.String("container", "", "Run the command in the container with this `name`, instead of the load-balanced or only essential one.")
		return func(args []string) error {
			return a.withService(args[0], "Cannot run the command in", sayAside, func(o *operating, service *operate.Service) error {
				if err := o.checkVariablesAreUsed(); err != nil {
					return err
				}
				a.stopOnInterrupt()
				signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A reader that goes away must not leave the task unwatched.
				code, err := service.Run(*container, args[1:], func(message string) { a.sayLine(a.safeMessage(message)) })
				switch {
				case err != nil || code == 0:
					return err
				case code < 0 || code > 255: // Windows containers have such codes, which must not wrap round to success.
					return exitCode(255)
				}
				return exitCode(code)
			})
		}
	},
}

// checkVariablesAreUsed is for a command that starts tasks of the deployed revision. Whoever gives it a new image
// as a variable expects that image to run, and would get the old one.
func (o *operating) checkVariablesAreUsed() error {
	const reason = "The tasks get the revision that is deployed, and variables only tell berth how to reach the service."
	var options, fromFiles []string
	for _, name := range slices.Sorted(maps.Keys(o.variables.given)) {
		switch given := o.variables.given[name]; {
		case !given.explicit || o.evaluator.HasRead(name) || slices.Contains(o.variables.usedEarly, name):
		case given.Origin == "-var":
			options = append(options, "-var "+name)
		default:
			fromFiles = append(fromFiles, name)
		}
	}
	if len(options) > 0 {
		return diag.Error("A variable would have no effect", `%s Leave out %s. To deploy a change, run "berth apply" first.`, reason,
			strings.Join(options, " and "))
	}
	if len(fromFiles) > 0 {
		return o.check(diag.Warning("Some variables have no effect", "%s These, from -var-file, go unused: %s.", reason,
			strings.Join(fromFiles, ", ")))
	}
	return nil
}
