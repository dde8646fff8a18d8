package eval

import (
	"slices"

	"berth/internal/lang/addr"
)

// recorded indexes the managed instances that exist already. One that the configuration
// no longer gives is a change to its block and to the modules around it.
type recorded struct {
	byBlock map[addr.Block][]addr.Key
	byCall  map[addr.Module][]addr.Instance // By each call above the instance, without that call's key.
}

// Expect names a managed instance that the plan deletes unless the configuration still gives it.
// It must be called before anything is evaluated.
func (e *Evaluator) Expect(at addr.Instance) {
	if e.recorded.byBlock == nil {
		e.recorded = recorded{map[addr.Block][]addr.Key{}, map[addr.Module][]addr.Instance{}}
	}
	e.recorded.byBlock[at.Block] = append(e.recorded.byBlock[at.Block], at.Key)
	for module := at.Module; !module.IsRoot(); module = module.Parent() {
		call := module.Parent().Child(module.Name(), addr.NoKey)
		e.recorded.byCall[call] = append(e.recorded.byCall[call], at)
	}
}

func (m *moduleInstance) blockShrinks(r *resource, x *expansion) bool {
	return slices.ContainsFunc(m.evaluator.recorded.byBlock[r.Addr.In(m.path)], func(key addr.Key) bool { return !x.has(key) })
}

func (m *moduleInstance) callShrinks(child *module) bool {
	return slices.ContainsFunc(m.evaluator.recorded.byCall[m.path.Child(child.tree.Call.Name, addr.NoKey)], func(at addr.Instance) bool {
		in, _ := m.evaluator.locate(at)
		return in == nil
	})
}
