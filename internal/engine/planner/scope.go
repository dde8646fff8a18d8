package planner

import (
	"slices"

	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/eval"
	"berth/internal/state"
)

// scope is what -target and -exclude leave in a plan.
//
// Naming a block also names others. A target in a normal plan, or an exclusion in a destroy, names all that it depends on.
// An exclusion in a normal plan, or a target in a destroy, names all that depends on it. As in Terraform, that spreads by whole blocks.
type scope struct {
	request plan.Request
	named   []addr.Target
	spread  map[addr.Block]bool
	modules map[addr.Module]bool // The static modules that hold a targeted block.
}

func newScope(program *eval.Program, request plan.Request, s *state.State) *scope {
	sc := &scope{request: request, named: slices.Concat(request.Targets, request.Excludes), spread: map[addr.Block]bool{}, modules: map[addr.Module]bool{}}
	if !request.Partial() {
		return sc
	}
	toDependencies := (len(request.Targets) > 0) != (request.Mode == plan.Destroy)
	follow := func(block addr.Block, named bool, dependencies []addr.Block) {
		for _, dependency := range dependencies {
			if toDependencies && named && !sc.touches(dependency) {
				sc.spread[dependency] = true
			} else if !toDependencies && (sc.touches(dependency) || sc.spread[dependency]) && !sc.touches(block) {
				sc.spread[block] = true
			}
		}
	}
	for known := -1; known != len(sc.spread); { // One pass is not enough: records from different applies may each list only some dependencies.
		known = len(sc.spread)
		if !sc.byRecordsAlone() {
			for _, block := range program.Blocks() {
				follow(block, sc.touches(block), program.Dependencies(block))
			}
		}
		for at, object := range s.Objects {
			// A block that is still there has only the dependencies that it has now, unless it is being destroyed.
			if request.Mode == plan.Destroy || !toDependencies && program.Tree.Resource(at.Block) == nil {
				follow(at.Static(), sc.names(at.Instance), object.Dependencies)
			}
		}
	}
	sc.spreadAmongNamed(program, s, toDependencies)
	for block := range program.Spread(func(block addr.Block, _ *config.Resource) bool { return sc.mayInclude(block) }) {
		for depth := range block.Module.Depth() + 1 {
			sc.modules[block.Module.Ancestor(depth)] = true
		}
	}
	return sc
}

// byRecordsAlone reports whether this is a targeted destroy. That follows the dependencies in state, and not those in the configuration.
func (s *scope) byRecordsAlone() bool {
	return s.request.Mode == plan.Destroy && len(s.request.Targets) > 0
}

// spreadAmongNamed covers blocks of which only some instances are named, and that depend on each other.
// Their other instances are named too, unless both lie in the same named module.
func (s *scope) spreadAmongNamed(program *eval.Program, stored *state.State, toDependencies bool) {
	if toDependencies && s.request.Mode != plan.Destroy {
		return // What a targeted instance reads is planned when it is read.
	}
	together := func(a, b addr.Block) bool {
		return slices.ContainsFunc(s.named, func(t addr.Target) bool { return t.IsModule() && touches(t, a) && touches(t, b) })
	}
	for at, object := range stored.Objects {
		block, dependencies := at.Static(), object.Dependencies
		if !s.byRecordsAlone() {
			dependencies = slices.Concat(dependencies, program.Dependencies(block))
		}
		for _, dependency := range dependencies {
			if dependency == block || !s.touches(block) || !s.touches(dependency) || together(block, dependency) {
				continue
			}
			if toDependencies {
				s.spread[dependency] = true
			} else {
				s.spread[block] = true
			}
		}
	}
}

func touches(target addr.Target, static addr.Block) bool {
	target.Module, target.Key = target.Module.Static(), addr.NoKey
	return target.Contains(static.Instance(addr.NoKey))
}

// touches reports whether any instance of a static block is named.
func (s *scope) touches(static addr.Block) bool {
	return slices.ContainsFunc(s.named, func(t addr.Target) bool { return touches(t, static) })
}

func (s *scope) names(at addr.Instance) bool {
	return s.spread[at.Static()] || slices.ContainsFunc(s.named, func(t addr.Target) bool { return t.Contains(at) })
}

func (s *scope) includes(at addr.Instance) bool {
	return !s.request.Partial() || s.names(at) == (len(s.request.Targets) > 0)
}

// excludes reports whether an instance stays as it is even if something reads it.
func (s *scope) excludes(at addr.Instance) bool {
	return len(s.request.Excludes) > 0 && s.request.Mode != plan.Destroy && s.names(at)
}

// mayInclude reports whether any instance of a block can be in scope.
func (s *scope) mayInclude(block addr.Block) bool {
	if len(s.request.Targets) > 0 {
		return s.spread[block.Static()] || s.touches(block.Static())
	}
	return !s.names(block.Instance(addr.NoKey))
}

func (s *scope) selection() eval.Selection {
	switch {
	case s.request.Mode == plan.Destroy: // Only what providers read is evaluated.
		return eval.Selection{Module: func(addr.Module) bool { return false }, Block: func(addr.Block) bool { return false }}
	case s.request.Partial():
		return eval.Selection{Module: func(m addr.Module) bool { return s.modules[m] }, Block: s.mayInclude, Instance: s.includes}
	default:
		return eval.Selection{Values: true}
	}
}
