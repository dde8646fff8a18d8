package cli

import (
	"flag"
	"os"
	"os/signal"
	"syscall"

	"berth/internal/aws/operate"
	"berth/internal/project"
)

var runCommand = command{
	name: "run", resultOnly: true, group: serviceGroup, args: "SERVICE -- COMMAND...",
	synopsis: "Run a command once, in a task like the service's",
	help: "The task has the service's revision, network and placement, and joins no load balancer. " +
		"berth shows its log and ends with its exit code. Ctrl-C stops the task. " + serviceHelp,
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.serviceFlags(flags)
		container := flags.String("container", "", "Run the command in the container with this `name`, instead of the load-balanced or only essential one.")
		return func(args []string) error {
			return a.withService(args[0], "Cannot run the command in", sayAside, func(services *project.Services, service *operate.Service) error {
				if err := services.CheckVariablesAreUsed(); err != nil {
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
