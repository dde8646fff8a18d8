package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/aws/operate"
	"berth/internal/aws/retry"
	"berth/internal/base/diag"
	"berth/internal/base/term"
	"berth/internal/project"
)

var serviceCommands = []command{statusCommand, logsCommand, rollbackCommand, redeployCommand, runCommand}

const serviceHelp = "SERVICE is a service's name, CLUSTER/NAME, or its address in the state."

func (a *app) serviceFlags(flags *flag.FlagSet) {
	a.stateFlags(flags)
	a.inputFlag(flags)
}

// reach reads a service from ECS, and tells say what it then waits for.
func (a *app) reach(services *project.Services, s project.Service, say func(line string)) (*operate.Service, error) {
	return services.Reach(s, func(status string) { say(a.safe(s.Name + ": " + status)) })
}

// withService runs an operation on one service, and gives its failure a heading.
func (a *app) withService(name, heading string, say func(string), do func(*project.Services, *operate.Service) error) error {
	services, err := a.project.Services(a.ctx, name)
	if err != nil {
		return err
	}
	service, err := a.reach(services, services.List[0], say)
	if errors.Is(err, operate.ErrGone) {
		return diag.Error("The service does not exist",
			`%s is in the state, but ECS has no service %s. "berth apply" creates it again.`, services.List[0].Addr, services.List[0].Locator)
	} else if err == nil {
		err = do(services, service)
	}
	if _, coded := errors.AsType[exitCode](err); err == nil || coded || isDiagnostics(err) {
		return err
	}
	text := diag.Sentence(retry.Describe(err))
	if !strings.Contains(text, "\n") {
		text += "."
	}
	return diag.Error(heading+" "+services.List[0].Name, "%s", text)
}

func isDiagnostics(err error) bool {
	_, ok := errors.AsType[hcl.Diagnostics](err)
	return ok
}

// safe makes text from AWS or a container fit to show.
func (a *app) safe(text string) string { return term.Clean(a.secrets.Scrub(text)) }

func (a *app) sayLine(line string) { a.human.Print(line + "\n") }

func sayAside(line string) { fmt.Fprintln(os.Stderr, line) }

// stopOnInterrupt makes the first Ctrl-C end the command's waits, and leaves the second to end berth.
// Unlike catchSignals, it is for a command that has nothing to save.
func (a *app) stopOnInterrupt() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		signal.Stop(signals)
		close(a.stop)
	}()
}
