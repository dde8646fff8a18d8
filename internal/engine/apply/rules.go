package apply

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/engine/planner"
	"berth/internal/lang/addr"
	"berth/internal/lang/mark"
	"berth/internal/provider/relate"
)

// newWorld is a provider's objects as planned. Steps fill in what was unknown.
func (a *applier) newWorld(of addr.Provider) *relate.World {
	var objects []*relate.Object
	for _, c := range a.Plan.Changes {
		if c.Provider.Provider == of && !c.After.IsNull() {
			objects = append(objects, planner.Describe(c))
		}
	}
	world := relate.NewWorld(objects, nil)
	world.Partial = true
	return world
}

func (s *step) describe(value cty.Value) *relate.Object {
	known := *s.change
	known.After = value
	return planner.Describe(&known)
}

func (s *step) facts() *relate.Facts { return planner.FactsOf(s.Broker, s.change.Provider.Provider) }

func (s *step) learn() {
	if len(s.facts().Rules) > 0 {
		s.worlds[s.change.Provider.Provider]().Learn(s.describe(s.value))
	}
}

// checkRules runs the provider's rules once more, since values that were unknown to the plan are now known.
func (p *putting) checkRules(planned cty.Value) hcl.Diagnostics {
	facts := p.step.facts()
	if len(facts.Rules) == 0 {
		return nil
	}
	o := p.describe(planned)
	o.Config = mark.Strip(p.config)
	diags := planner.CheckRules(p.Program.Tree, facts, p.Plan.SkipRules, p.worlds[p.change.Provider.Provider](), o, true)
	return slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool { return d.Severity != hcl.DiagError })
}
