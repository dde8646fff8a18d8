package planner

import (
	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
)

// needsHealth reports whether a step must wait until what came before it is healthy, and not only until that exists.
// A delete may take away what the old tasks still use. A read, a provisioner or a depends_on may talk to the new ones.
func (r *round) needsHealth(e *entry, kind plan.StepKind) bool {
	switch {
	case kind == plan.Del || e.Addr.Mode == addr.Data:
		return true
	case len(e.instance.Config.Provisioners) > 0:
		return true
	case r.factsOf(e).NeedsNoHealth:
		return false
	case len(e.instance.Config.DependsOn) > 0:
		return true
	}
	for tree := r.Program.Tree.Descend(e.Addr.Module); tree.Parent != nil; tree = tree.Parent {
		if len(tree.Parent.Module.Calls[tree.Path.Name()].DependsOn) > 0 {
			return true
		}
	}
	return false
}
