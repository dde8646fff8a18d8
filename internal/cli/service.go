package cli

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws"
	"berth/internal/aws/operate"
	"berth/internal/aws/retry"
	"berth/internal/aws/session"
	"berth/internal/base/diag"
	"berth/internal/base/term"
	"berth/internal/engine/planner"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/eval"
	"berth/internal/lang/mark"
	"berth/internal/provider"
	"berth/internal/state"
)

var serviceCommands = []command{statusCommand, logsCommand, rollbackCommand, redeployCommand, runCommand}

const serviceHelp = "SERVICE is a service's name, CLUSTER/NAME, or its address in the state."

// storedService is a service in the state, with the provider block that reaches it.
type storedService struct {
	operate.Locator
	addr   addr.Instance
	access *session.Session
}

// operating is what the commands on running services start from. They write no state, and so take no lock:
// a rollback must not wait for the apply that it undoes.
type operating struct {
	*app
	inputs    planner.Inputs
	state     *state.State
	services  []storedService
	evaluator *eval.Evaluator // What has evaluated the services' provider blocks.
	unset     []string        // Required variables that were not given.
}

func (a *app) serviceFlags(flags *flag.FlagSet) {
	a.stateFlags(flags)
	a.inputFlag(flags)
}

// findServices finds the service that a name means, or all of them for no name.
func (a *app) findServices(names ...string) (*operating, error) {
	tree, err := a.load(true)
	if err != nil {
		return nil, err
	}
	opened, err := a.open(tree, "")
	if err != nil {
		return nil, err
	}
	o := &operating{app: a, state: opened.Latest()}
	if err := o.readState(); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := o.choose(name); err != nil {
			return nil, err
		}
	}
	o.leaveUnknown(tree.Module)
	if o.inputs, err = a.prepare(tree, opened, time.Now()); err != nil {
		return nil, err
	}
	for name, declared := range tree.Module.Variables {
		for _, value := range []cty.Value{declared.Default, o.inputs.Variables[name].Value} {
			if value != cty.NilVal && (declared.Sensitive || declared.Ephemeral) {
				a.secrets.Add(value.Mark(mark.Sensitive))
			}
		}
	}
	return o, o.connect()
}

// leaveUnknown spares the user the variables that were not given. Only provider blocks need any here.
func (o *operating) leaveUnknown(root *config.Module) {
	o.variables.gather()
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		if _, given := o.variables.given[name]; !given && root.Variables[name].Default == cty.NilVal {
			o.variables.given[name], o.unset = givenValue{Input: eval.Input{Value: cty.DynamicVal}}, append(o.unset, name)
		}
	}
}

// readState lists the services, and learns the secrets that their logs might repeat.
func (o *operating) readState() error {
	for _, output := range o.state.Outputs {
		if output.Sensitive {
			o.secrets.Add(output.Value.Mark(mark.Sensitive))
		}
	}
	for _, at := range o.state.Addresses() {
		object := o.state.Objects[at]
		isService := object.Provider.Provider == addr.AWS && at.Mode == addr.Managed && at.Type == operate.ServiceType && at.Deposed == ""
		if !isService && len(object.Sensitive) == 0 {
			continue
		}
		value, err := object.Loose()
		if err != nil {
			return failure("Cannot read the state", fmt.Errorf("%s: %w", at, err))
		}
		o.secrets.Add(value)
		if isService {
			o.services = append(o.services, storedService{Locator: operate.Locate(mark.Strip(value)), addr: at.Instance})
		}
	}
	return nil
}

func (o *operating) choose(name string) error {
	at, _ := addr.ParseInstance(name) // What is no address matches none.
	var all, matching []string
	o.services = slices.DeleteFunc(o.services, func(s storedService) bool {
		line := fmt.Sprintf("  %s (%s)", s.addr, s.Locator)
		all = append(all, line)
		if s.Name != name && s.String() != name && s.addr != at {
			return true
		}
		matching = append(matching, line)
		return false
	})
	const listed = 20
	switch {
	case len(all) == 0:
		return diag.Error("No such service", "The state has no ECS services. Check the directory, the workspace and -sandbox.")
	case len(matching) > 1:
		return diag.Error("Several services match", "Name one of these by its address:\n\n%s", strings.Join(matching, "\n"))
	case len(matching) == 1:
		return nil
	case len(all) > listed:
		all = append(all[:listed], fmt.Sprintf(`  and %d more, which "berth status" shows`, len(all)-listed))
	}
	return diag.Error("No such service", "The state has no service %q. It has:\n\n%s", name, strings.Join(all, "\n"))
}

func (o *operating) connect() error {
	e := o.inputs.OverState(o.state, o.workspace())
	o.evaluator = e
	o.onClose(func() error { return o.check(o.broker.CloseEphemeral()) }) // The credentials may be ephemeral, and must last until then.
	for i, s := range o.services {
		block := o.state.Objects[s.addr.Current()].Provider
		h, diags := o.broker.HandleAt(e, block, s.addr.Resource)
		if h == nil {
			return append(e.Diagnostics(), diags...)
		}
		o.services[i].access = aws.SessionOf(h.Client)
		if o.services[i].access == nil {
			remedy := "Apply the configuration first."
			if len(o.unset) > 0 {
				remedy = "Give the variables that it needs with -var or -var-file. These are unset: " + strings.Join(o.unset, ", ") + "."
			}
			return diag.Error("Cannot reach the service", "The block %s depends on values that are not known. %s", block, remedy)
		}
	}
	return nil
}

// reach reads a service from ECS. What it then waits for is told to say, once for each change.
func (o *operating) reach(s storedService, say func(line string)) (*operate.Service, error) {
	last := ""
	return operate.Open(provider.WithRun(o.ctx, provider.Run{Stop: o.stop, Status: func(status string) {
		if status != last {
			say(o.safe(s.Name + ": " + status))
		}
		last = status
	}}), s.access, s.Locator)
}

// withService runs an operation on one service, and gives its failure a heading.
func (a *app) withService(name, heading string, say func(string), do func(*operating, *operate.Service) error) error {
	o, err := a.findServices(name)
	if err != nil {
		return err
	}
	service, err := o.reach(o.services[0], say)
	if errors.Is(err, operate.ErrGone) {
		return diag.Error("The service does not exist", `%s is in the state, but ECS has no service %s. "berth apply" creates it again.`, o.services[0].addr, o.services[0].Locator)
	} else if err == nil {
		err = do(o, service)
	}
	if _, coded := errors.AsType[exitCode](err); err == nil || coded || isDiagnostics(err) {
		return err
	}
	text := sentence(retry.Describe(err))
	if !strings.Contains(text, "\n") {
		text += "."
	}
	return diag.Error(heading+" "+o.services[0].Name, "%s", text)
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
