package cli

import (
	"errors"
	"flag"
	"os"
	"slices"

	"berth/internal/base/diag"
	"berth/internal/engine/plan"
	"berth/internal/lang/mark"
	"berth/internal/project"
	"berth/internal/render"
	"berth/internal/render/graph"
)

// unseenPlan is a view that shows all but the plan.
type unseenPlan struct{ render.View }

func (unseenPlan) Plan(*plan.Plan) {}

var graphCommand = command{
	name: "graph", resultOnly: true, group: otherGroup, args: "[PLAN]", synopsis: "Draw what depends on what, as DOT or Mermaid",
	help: "It draws a saved plan, or else plans the configuration. An arrow points at what is needed, and a dashed one is an order that berth has inferred.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.stateFlags(flags)
		a.engineFlags(flags)
		r := &request{Request: plan.Request{Mode: plan.Normal}}
		flags.BoolVar(&r.destroy, "destroy", false, "Draw the plan that destroys everything.")
		flags.BoolVar(&r.refresh, "refresh", true, "Trust the state instead of reading each object again.")
		flags.Func("target", "Draw only this `address` and what it needs. May be repeated.", addTarget(&r.Targets))
		var files []string
		listFlag(flags, &files, "plan", "Draw the saved plan at this `path`, as the argument does.")
		draw := graph.DOT
		flags.Func("format", "Write this `format`: dot, which is the default, or mermaid.", func(name string) error {
			draw = map[string]func(*plan.Plan, *mark.Secrets) string{"dot": graph.DOT, "mermaid": graph.Mermaid}[name]
			if draw == nil {
				return errors.New("it must be dot or mermaid")
			}
			return nil
		})
		return func(args []string) error {
			a.view = unseenPlan{a.view}
			made, err := a.planToDraw(r, append(files, args...), flags)
			if err == nil {
				_, err = os.Stdout.WriteString(draw(made, a.secrets))
			}
			return err
		}
	},
}

func (a *app) planToDraw(r *request, files []string, flags *flag.FlagSet) (made *plan.Plan, err error) {
	if len(files) == 0 {
		planned, err := a.makePlan(r, project.PlanOptions{})
		if err != nil {
			return nil, err
		}
		return planned.Plan, nil
	} else if len(files) > 1 {
		return nil, diag.Error("Incompatible options", "Name one saved plan.")
	}
	flags.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"destroy", "refresh", "target", "state", "var", "var-file"}, f.Name) {
			err = diag.Error("Incompatible options", "A saved plan is drawn as it was made. Leave out -%s, or the plan.", f.Name)
		}
	})
	if err != nil {
		return nil, err
	}
	saved, err := a.project.ReadPlan(a.ctx, files[0])
	if err != nil {
		return nil, diag.Failure("Failed to load the plan file", err)
	}
	return saved.Plan, nil
}
