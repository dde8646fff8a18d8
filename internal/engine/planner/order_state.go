package planner

import (
	"slices"

	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
)

// dependencies is what an object that exists was made from. A destroy also heeds its block, which may say more.
func (o *orderer) dependencies(e *entry) (blocks []addr.Block, after []addr.Instance) {
	if !e.record.exists() || e.Action == plan.Forget {
		return nil, nil
	}
	blocks = e.record.stored.Dependencies
	if o.Mode == plan.Destroy {
		blocks = slices.Concat(blocks, o.Program.Dependencies(e.Addr.Block))
	}
	if e.Action.Removes() {
		blocks = slices.Concat(blocks, o.Program.ProviderDependencies(e.Provider))
	}
	return blocks, e.record.stored.After
}

// spreadCreateFirst keeps an object that is only deleted until the deletes that come late have ended.
func (o *orderer) spreadCreateFirst(active []*entry) {
	spread := map[addr.Block]bool{}
	for _, e := range active {
		if blocks, _ := o.dependencies(e); e.CreateFirst {
			for _, block := range blocks {
				spread[block] = true
			}
		}
	}
	for _, e := range active {
		e.CreateFirst = e.CreateFirst || e.Action == plan.Delete && spread[e.Addr.Static()]
	}
}

// side picks some of a dependency's steps, and says whether they come before or after the dependent's.
type side uint8

const (
	delsAfter side = iota
	putsAfter
	putsBefore
	earlyDelsBefore
	lateDelsAfter
	earlyDelsBeforeNew
)

func (s side) before() bool {
	return s == putsBefore || s == earlyDelsBefore || s == earlyDelsBeforeNew
}

func (s side) weakness() int {
	switch s {
	case delsAfter:
		return fromState
	case earlyDelsBeforeNew:
		return fromNewcomer
	default:
		return fromStateAcross
	}
}

func (o *orderer) stepOn(s side, e *entry) int {
	switch {
	case s == putsAfter || s == putsBefore:
		return stepOf(o.put, e.Addr)
	case s == delsAfter || e.CreateFirst == (s == lateDelsAfter):
		return stepOf(o.del, e.Addr)
	default:
		return noStep
	}
}

type gateKey struct {
	block addr.Block
	side  side
}

// link orders a step against one side of some dependencies. dependent is nil for a join.
func (o *orderer) link(dependent *entry, step int, s side, others []*entry) {
	for _, other := range others {
		weakness := s.weakness()
		if s == delsAfter && dependent != nil && other.record.exists() && other.record.stored.Born < dependent.record.stored.Born {
			weakness = fromBirth
		}
		if s.before() {
			o.edge(o.stepOn(s, other), step, weakness)
		} else {
			o.edge(step, o.stepOn(s, other), weakness)
		}
	}
}

// linkBlock is link for all of a block, through one join, so that N dependents of N instances cost 2N edges.
func (o *orderer) linkBlock(dependent *entry, step int, s side, block addr.Block) {
	if step == noStep || len(o.byBlock[block]) < 2 || o.byObject {
		o.link(dependent, step, s, o.byBlock[block])
		return
	}
	gate, built := o.gates[gateKey{block, s}]
	if !built {
		gate = o.step(plan.Join, 0)
		o.gates[gateKey{block, s}] = gate
		o.link(nil, gate, s, o.byBlock[block])
	}
	if s.before() {
		o.edge(gate, step, s.weakness())
	} else {
		o.edge(step, gate, s.weakness())
	}
}

// orderNewcomer holds a create or a read until the blocks that it depends on have lost the instances that they are to lose.
// A create that reads only some instances of a block need not wait for the others.
func (o *orderer) orderNewcomer(e *entry) {
	for _, block := range e.Order.Dependencies {
		if len(o.byBlock[block]) == 0 {
			continue
		}
		if e.Action == plan.Read || !slices.ContainsFunc(e.Order.After, func(at addr.Instance) bool { return at.Static() == block }) {
			o.linkBlock(e, o.put[e.Addr], earlyDelsBeforeNew, block)
		}
	}
}

func (o *orderer) orderByState(e *entry) {
	if e.Action == plan.Create || e.Action == plan.Read {
		o.orderNewcomer(e)
		return
	}
	put, del, puts := stepOf(o.put, e.Addr), stepOf(o.del, e.Addr), putsAfter
	if e.CreateFirst {
		puts = putsBefore
	}
	blocks, after := o.dependencies(e)
	for _, block := range blocks {
		if len(o.byBlock[block]) == 0 {
			continue
		}
		link := func(step int, s side) { o.linkBlock(e, step, s, block) }
		if narrowed, ok := o.narrow(block, after); ok {
			link = func(step int, s side) { o.link(e, step, s, narrowed) }
		} else if block == e.Addr.Static() {
			continue
		}
		link(del, delsAfter)
		link(del, puts)
		link(put, earlyDelsBefore)
		link(put, lateDelsAfter)
	}
}

// narrow gives the changes to those instances of a block that an object depends on, if state knows them.
func (o *orderer) narrow(block addr.Block, after []addr.Instance) (narrowed []*entry, ok bool) {
	for _, at := range after {
		if at.Static() == block {
			if o.moved.Objects[at.Current()] == nil {
				return nil, false
			}
			narrowed, ok = append(narrowed, o.byInstance[at]...), true
		}
	}
	return narrowed, ok
}
