package planner

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/diag"
	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
)

// Move renames a module, a resource or an instance, in every instance of the static module In.
type Move struct {
	In       addr.Module
	From, To addr.Target
	Range    hcl.Range
}

// whole reports whether the move takes all instances along with their keys.
func (m Move) whole() bool {
	if m.From.IsModule() {
		return m.From.Module.Key() == addr.NoKey && m.To.Module.Key() == addr.NoKey
	}
	return m.From.Key == addr.NoKey && m.To.Key == addr.NoKey
}

// Apply gives the new address of an instance that the move covers.
func (m Move) Apply(at addr.Instance) (addr.Instance, bool) {
	if at.Module.Depth() < m.In.Depth()+m.From.Module.Depth() || !m.From.IsModule() && at.Resource != m.From.Resource {
		return at, false
	}
	base := at.Module.Ancestor(m.In.Depth())
	if base.Static() != m.In {
		return at, false
	}
	from, to := base.Join(m.From.Module.Steps()), base.Join(m.To.Module.Steps())
	if !m.From.IsModule() {
		key := m.To.Key
		if m.whole() {
			key = at.Key
		}
		return m.To.Resource.In(to).Instance(key), at.Module == from && (m.whole() || at.Key == m.From.Key)
	}
	if actual := at.Module.Ancestor(from.Depth()); m.whole() {
		from, to = from.Parent().Child(from.Name(), actual.Key()), to.Parent().Child(to.Name(), actual.Key())
	}
	return at.Resource.In(to.Join(at.Module.Steps()[from.Depth():])).Instance(at.Key), from.Contains(at.Module)
}

// movesOf lists the moved blocks of all modules, in the order in which they are tried.
func movesOf(root *config.Tree) (moves []Move, diags hcl.Diagnostics) {
	for tree := range root.All() {
		for i, block := range tree.Module.Moved {
			move := Move{tree.Path, block.From, block.To, block.Range}
			diags = append(diags, checkMove(tree, move, tree.Module.Moved[:i])...)
			moves = append(moves, move)
		}
	}
	// The move that covers the least is tried first.
	slices.SortStableFunc(moves, func(a, b Move) int { return cmp.Compare(breadth(a), breadth(b)) })
	return moves, diags
}

func breadth(m Move) (rank int) {
	if m.From.IsModule() {
		rank = 2 * (1 + config.MaxModuleDepth*2 - m.In.Depth() - m.From.Module.Depth())
	}
	if m.whole() {
		rank++
	}
	return rank
}

func checkMove(tree *config.Tree, move Move, earlier []*config.Moved) hcl.Diagnostics {
	switch {
	case move.From == move.To:
		return diag.ErrorAt(move.Range, "Redundant move statement", "This block moves %s to the same address. Remove it.", move.From)
	case move.From.Resource.Mode != move.To.Resource.Mode:
		return diag.ErrorAt(move.Range, "Invalid \"moved\" addresses", "A data source and a managed resource cannot become each other.")
	case move.whole() && move.From.Module == move.From.Module.Static() && declares(tree, move.From) && !move.From.Contains(move.To.Instance()):
		return diag.ErrorAt(move.Range, "Moved object still exists",
			"This block moves %s away, but it is still declared. Rename it to %s, or remove this block.", move.From, move.To)
	}
	next := map[addr.Target]addr.Target{}
	for _, other := range earlier {
		next[other.From] = other.To
		if (other.From == move.From) != (other.To == move.To) {
			return diag.ErrorAt(move.Range, "Ambiguous move statements",
				"The block at %s moves %s to %s. Each address can move to one place, and come from one.", other.Range, other.From, other.To)
		}
	}
	for at, hops := move.To, 0; hops <= len(earlier); at, hops = next[at], hops+1 {
		if at == move.From {
			return diag.ErrorAt(move.Range, "Cyclic dependency in move statements",
				"A chain of moved blocks leads from %s back to itself. Remove one of them.", move.From)
		}
	}
	return nil
}

// move applies the moved blocks, and the moves that adding or removing count implies.
func (p *planner) move() hcl.Diagnostics {
	moves, diags := movesOf(p.options.Program.Tree)
	if diags.HasErrors() {
		return diags
	}
	if p.options.saved != nil {
		p.moved = p.options.State
		return nil
	}
	type rename struct {
		from, to addr.Instance
		hops     int
	}
	var renames []rename
	taken := map[addr.Instance]bool{}
	for _, at := range p.options.State.Addresses() {
		if last := len(renames) - 1; last >= 0 && renames[last].from == at.Instance {
			continue
		}
		if to, hops := destination(p.options.Program.Tree, moves, at.Instance); to != at.Instance {
			renames = append(renames, rename{at.Instance, to, hops})
		} else {
			taken[to] = true
		}
	}
	slices.SortStableFunc(renames, func(a, b rename) int { return cmp.Compare(a.hops, b.hops) })
	renamed := map[addr.Instance]addr.Instance{}
	p.movedFrom = map[addr.Instance]addr.Instance{}
	for _, j := range renames {
		if taken[j.to] {
			taken[j.from] = true
			diags = append(diags, diag.Warning("Unresolved resource instance address changes",
				"%s could not move to %s, where state already has an object. Unless you move one of them with \"berth state mv\", it will be destroyed.",
				j.from, j.to)...)
			continue
		}
		taken[j.to], renamed[j.from], p.movedFrom[j.to] = true, j.to, j.from
	}
	var err error
	if p.moved, err = p.options.State.Rename(renamed); err != nil {
		return append(diags, diag.Error("Moves collide", "%s. Move one of them with \"berth state mv\".", err)...)
	}
	return diags
}

// destination follows the moves from an address, each at most once, and then adds or drops the index that count implies.
func destination(root *config.Tree, moves []Move, at addr.Instance) (_ addr.Instance, hops int) {
	var used []int
	for i := 0; i < len(moves); i++ {
		if to, ok := moves[i].Apply(at); ok && !slices.Contains(used, i) {
			at, used, i = to, append(used, i), -1
		}
	}
	module := addr.Root
	for _, step := range at.Module.Steps() {
		if tree := root.Descend(module.Child(step.Name, addr.NoKey)); tree != nil && !mentioned(moves, addr.Target{Module: tree.Path}) {
			step.Key = impliedKey(tree.Call.Repetition, step.Key)
		}
		module = module.Child(step.Name, step.Key)
	}
	at.Module = module
	if block := root.Resource(at.Block); block != nil && !mentioned(moves, addr.Target{Module: at.Module.Static(), Resource: at.Resource}) {
		at.Key = impliedKey(block.Repetition, at.Key)
	}
	return at, len(used)
}

// gainsItsIndex reports whether a move only spells out the index that format 3 leaves off where count is 1.
func (p *planner) gainsItsIndex(from addr.Instance, to addr.Object) bool {
	stored := p.moved.Objects[to]
	return stored != nil && stored.Flat != nil && from.Block == to.Block && from.Key == addr.NoKey && to.Key == addr.IntKey(0)
}

// mentioned reports whether a moved block says which instance of a static block goes where.
func mentioned(moves []Move, static addr.Target) bool {
	return slices.ContainsFunc(moves, func(m Move) bool {
		is := func(end addr.Target) bool {
			return end.Resource == static.Resource && m.In.Join(end.Module.Steps()).Static() == static.Module
		}
		return !m.whole() && (is(m.From) || is(m.To))
	})
}

func impliedKey(written config.Repetition, key addr.Key) addr.Key {
	switch {
	case written.Count != nil && key == addr.NoKey:
		return addr.IntKey(0)
	case written.Count == nil && written.ForEach == nil && key == addr.IntKey(0):
		return addr.NoKey
	}
	return key
}

// checkMoved refuses moves that the plan cannot complete, and those of instances that are still declared.
func (r *round) checkMoved() {
	if r.failed() {
		return
	}
	for to, from := range r.planner.movedFrom {
		switch {
		case to.Mode != addr.Managed:
		case !r.planner.scope.includes(to) && r.entry(to.Current()) == nil:
			r.report(diag.Error("Moved resource instances excluded by targeting",
				"%s has moved to %s, and a plan must record that. Add -target='%[2]s', or stop excluding it.", from, to))
		case r.request.Mode == plan.Normal && r.evaluator.Find(from) != nil && r.planner.movedFrom[from] == (addr.Instance{}):
			r.report(diag.Error("Moved object still exists",
				"A moved block moves %s to %s, but %[1]s is still declared. Change the configuration or the moved block.", from, to))
		}
	}
}
