package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"berth/internal/base/diag"
	"berth/internal/engine/broker"
	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
	"berth/internal/project"
	"berth/internal/render/jsonout"
	"berth/internal/state/format3"
)

var showCommand = command{
	name: "show", resultOnly: true, group: stateGroup, args: "[FILE]", synopsis: "Show the state, or a saved plan",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.sandboxFlag(flags)
		a.variableFlags(flags)
		asJSON := flags.Bool("json", false, "Write the JSON form that Terraform writes. It includes sensitive values.")
		asMarkdown := flags.Bool("markdown", false, "Write a saved plan as a pull request comment.")
		asHTML := flags.Bool("html", false, "Write a saved plan as one self-contained web page.")
		a.sensitiveFlag(flags)
		latest := flags.Bool("state", false, "Show the latest state, as with no file.")
		planFile := flags.String("plan", "", "Show the saved plan at this `path`.")
		return func(args []string) error {
			if *planFile != "" {
				args = append(args, *planFile)
			}
			switch asPage := *asMarkdown || *asHTML; {
			case len(args) > 1 || len(args) > 0 && *latest:
				return diag.Error("Incompatible options", "Choose one of -state, -plan and a file.")
			case asPage && a.human.ShowSensitive:
				return diag.Error("Incompatible options", "-markdown and -html are for sharing, so they show no sensitive value. Leave out -show-sensitive.")
			case asPage && *asJSON || *asMarkdown && *asHTML:
				return diag.Error("Incompatible options", "Choose one of -json, -markdown and -html.")
			case asPage && len(args) == 0:
				return diag.Error("No plan to show", `-markdown and -html show a saved plan. Make one with "berth plan -out=FILE", and name it here.`)
			case asPage:
				return a.showPage(args[0], *asHTML)
			case len(args) == 0:
				s, err := a.project.State(a.ctx)
				if err != nil {
					return err
				}
				return a.showState(s, *asJSON)
			}
			saved, err := a.project.ReadPlan(a.ctx, args[0])
			switch {
			case errors.Is(err, plan.ErrNotAPlan) && *planFile == "":
				return a.showStateFile(args[0], *asJSON)
			case err != nil:
				return diag.Failure("Not a state or a saved plan", err)
			case *asJSON:
				encoded, err := jsonout.NewPlan(saved.Plan, saved.Tree)
				if err != nil {
					return err
				}
				return printJSON(encoded, false)
			}
			a.human.Plan(saved.Plan)
			return nil
		}
	},
}

func (a *app) showStateFile(path string, asJSON bool) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	s, err := format3.Decode(data)
	if err != nil {
		return diag.Error("Not a state or a saved plan", "%s is not a plan that berth saved, and as a state: %s.", path, err)
	}
	stored, err := a.project.StateFrom(a.ctx, s)
	if err != nil {
		return err
	}
	return a.showState(stored, asJSON)
}

func (a *app) showState(s *project.Stored, asJSON bool) error {
	if asJSON {
		schemas, err := s.Schemas(s.Addresses())
		if err != nil {
			return err
		}
		encoded, err := jsonout.NewState(s.State, schemas)
		if err != nil {
			return err
		}
		return printJSON(encoded, false)
	}
	if s.Empty() {
		a.human.Result("The state is empty. No resources are represented.")
	}
	if err := a.showObjects(s, s.Addresses()); err != nil {
		return err
	}
	a.human.Outputs(s.Outputs)
	return nil
}

func (a *app) showObjects(s *project.Stored, addresses []addr.Object) error {
	schemas, err := s.Schemas(addresses)
	if err != nil {
		return err
	}
	var show []func()
	for _, at := range addresses {
		object := s.Objects[at]
		shape := schemas[broker.TypeOf(object.Provider.Provider, at.Resource)]
		value, err := object.Value(shape)
		if err != nil {
			return diag.Failure("Cannot show the object", fmt.Errorf("%s: %w", at, err))
		}
		a.secrets.Add(value) // All are known before any is shown, since one object may hold a copy of another's secret.
		show = append(show, func() { a.human.Object(at, object, shape.Block, value) })
	}
	for i, one := range show {
		if i > 0 {
			a.human.Print("\n")
		}
		one()
	}
	return nil
}
