package planner

import (
	"slices"

	"berth/internal/lang/addr"
)

// orderBySlot lets a slot be given up before it is taken. Where objects can trade slots, the first step of a trade
// makes all its moves in one call, so none waits for another, and each waits for what any of them would.
func (o *orderer) orderBySlot() {
	seen := map[*group]bool{}
	for _, g := range o.sortedGroups() {
		if seen[g] || len(g.vacating)+len(g.claiming) == 0 {
			continue
		}
		var freeing []int
		var takers []*entry
		var moves []addr.Instance
		for _, slot := range o.trade(g, seen) {
			for _, e := range slot.leaving {
				freeing = append(freeing, stepOf(o.del, e.Addr))
			}
			for _, e := range slot.vacating {
				if o.trades(e) {
					moves = append(moves, e.Addr.Instance)
				} else {
					freeing = append(freeing, stepOf(o.put, e.Addr))
				}
			}
			takers = slices.Concat(takers, slot.claiming, slot.coming)
		}
		for _, e := range takers {
			for _, step := range freeing {
				o.edge(step, stepOf(o.put, e.Addr), fromIdentity)
			}
			if len(takers) > 1 {
				e.Along = moves
			}
		}
	}
}

func (o *orderer) trades(e *entry) bool { return o.factsOf(e).Trades && e.NewIdentity != "" }

// trade gives a slot and all that moves tie to it, but for those that are seen.
func (o *orderer) trade(g *group, seen map[*group]bool) []*group {
	if seen[g] {
		return nil
	}
	seen[g] = true
	slots := []*group{g}
	for _, e := range slices.Concat(g.vacating, g.claiming) {
		if o.trades(e) {
			slots = slices.Concat(slots, o.trade(o.groups[e.OldIdentity], seen), o.trade(o.groups[e.NewIdentity], seen))
		}
	}
	return slots
}
