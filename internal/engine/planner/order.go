package planner

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/dag"
	"berth/internal/base/diag"
	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
	"berth/internal/lang/eval"
)

// Where edges come from, strongest first. In a cycle the weakest gives way; the first may never.
const (
	fromConfig = iota
	fromIdentity
	fromBirth       // Between two deletes, where the dependent is also the younger.
	fromState       // Between two deletes.
	fromStateAcross // Between a delete and a put.
	fromInference
	fromNewcomer // Between a delete and the put of an object that has no record yet.
)

const noStep = -1

// orderer lowers changes to one flat graph. With B depending on A:
//
//	configuration   put A, then put B
//	same instance   del A, then put A   reversed if A is created first
//	state           del B, then del A
//	state           del B, then put A   reversed if B is created first
//	state           del A, then put B   reversed if A is created first
//	B is new        del A, then put B   unless A is created first
type orderer struct {
	*round
	byObject   bool
	steps      []plan.Step
	edges      []dag.Edge
	put, del   map[addr.Object]int
	byNode     map[*eval.Node]int
	byBlock    map[addr.Block][]*entry
	byInstance map[addr.Instance][]*entry
	gates      map[gateKey]int
	inferred   map[int]inferredEdge // By position in edges.
}

type inferredEdge struct {
	waiter *entry
	wait   plan.Wait
}

// order first tries with whole blocks. Partial applies can leave records from several configurations,
// whose blocks depend on each other; then it tries again object by object, and trusts their ages.
func (r *round) order(listed []*entry) ([]plan.Step, hcl.Diagnostics) {
	o := r.newOrderer(listed, false)
	graph, dropped := dag.Untangle(len(o.steps), o.edges)
	if len(o.gates) > 0 && slices.ContainsFunc(dropped, func(position int) bool { return o.edges[position].Weakness < fromInference }) {
		o = r.newOrderer(listed, true)
		graph, dropped = dag.Untangle(len(o.steps), o.edges)
	}
	return o.conclude(listed, graph, dropped)
}

func (r *round) newOrderer(listed []*entry, byObject bool) *orderer {
	o := &orderer{
		round: r, byObject: byObject, put: map[addr.Object]int{}, del: map[addr.Object]int{}, byNode: map[*eval.Node]int{},
		byBlock: map[addr.Block][]*entry{}, byInstance: map[addr.Instance][]*entry{}, gates: map[gateKey]int{}, inferred: map[int]inferredEdge{},
	}
	var active []*entry
	for position, e := range listed {
		if e.Action.Puts() {
			o.put[e.Addr] = o.step(plan.Put, position)
			o.steps[o.put[e.Addr]].NeedsHealth = r.needsHealth(e, plan.Put)
		}
		if e.Action.Removes() && !e.Postponed || len(e.Interim) > 0 {
			o.del[e.Addr] = o.step(plan.Del, position)
			o.steps[o.del[e.Addr]].NeedsHealth = r.needsHealth(e, plan.Del)
		}
		if e.Action != plan.NoOp {
			active = append(active, e)
		}
		if e.Action != plan.NoOp && e.Action != plan.Forget && e.Addr.Mode == addr.Managed {
			o.byBlock[e.Addr.Static()] = append(o.byBlock[e.Addr.Static()], e)
			o.byInstance[e.Addr.Instance] = append(o.byInstance[e.Addr.Instance], e)
		}
	}
	o.spreadCreateFirst(active)
	for _, e := range active {
		o.orderByConfig(e)
		o.orderByState(e)
		o.orderByInference(e)
	}
	o.orderByIdentity()
	o.orderBySlot()
	o.orderChecksLast(active)
	return o
}

func (o *orderer) step(kind plan.StepKind, change int) int {
	o.steps = append(o.steps, plan.Step{Kind: kind, Change: change})
	return len(o.steps) - 1
}

func (o *orderer) edge(first, then, weakness int) {
	if first != noStep && then != noStep && first != then {
		o.edges = append(o.edges, dag.Edge{First: first, Then: then, Weakness: weakness})
	}
}

func stepOf(steps map[addr.Object]int, at addr.Object) int {
	if step, ok := steps[at]; ok {
		return step
	}
	return noStep
}

// join gives a step that ends when all the given ones have.
func (o *orderer) join(steps []int, weakness int) int {
	steps = slices.DeleteFunc(steps, func(step int) bool { return step == noStep })
	slices.Sort(steps)
	switch steps = slices.Compact(steps); len(steps) {
	case 0:
		return noStep
	case 1:
		return steps[0]
	}
	joined := o.step(plan.Join, 0)
	for _, step := range steps {
		o.edge(step, joined, weakness)
	}
	return joined
}

// ready is the step after which a node has its final value. Chains pass through idle instances.
func (o *orderer) ready(node *eval.Node) int {
	step, known := o.byNode[node]
	if known {
		return step
	}
	step = noStep
	if node.Instance != nil {
		step = stepOf(o.put, node.Instance.Current())
	}
	if step == noStep {
		step = o.inputs(node)
	}
	o.byNode[node] = step
	return step
}

func (o *orderer) inputs(node *eval.Node) int {
	steps := make([]int, len(node.Reads))
	for i, read := range node.Reads {
		steps[i] = o.ready(read.Node)
	}
	return o.join(steps, fromConfig)
}

func (o *orderer) orderByConfig(e *entry) {
	put, del := stepOf(o.put, e.Addr), stepOf(o.del, e.Addr)
	if put != noStep {
		for _, read := range e.instance.Node.Reads {
			o.edge(o.ready(read.Node), put, fromConfig)
		}
	}
	if del != noStep && e.provider != nil {
		o.edge(o.ready(e.provider), del, fromConfig)
	}
	switch {
	case e.Addr.Deposed != "":
		o.edge(stepOf(o.put, e.Addr.Current()), del, fromState)
	case e.CreateFirst:
		o.edge(put, del, fromConfig)
	default:
		o.edge(del, put, fromConfig)
	}
}

func (o *orderer) orderByInference(e *entry) {
	for _, wait := range e.Waits {
		own, theirs, weakness := o.put, o.put, fromInference
		if wait.Deleting != wait.Across {
			theirs = o.del
		}
		if wait.Deleting {
			own = o.del
		} else if wait.Across || e.Touched || e.Addr.Mode == addr.Data {
			weakness = fromIdentity // The step cannot succeed, or exists only to come, after this.
		}
		first, then := stepOf(theirs, wait.For.Current()), stepOf(own, e.Addr)
		if first != noStep && then != noStep && first != then {
			o.inferred[len(o.edges)] = inferredEdge{e, wait}
			o.edge(first, then, weakness)
		}
	}
}

// orderByIdentity lets a name be freed before it is used again, and a shared object gain holders before it loses any.
func (o *orderer) orderByIdentity() {
	for _, g := range o.sortedGroups() {
		var dels, puts []int
		for _, e := range g.leaving {
			dels = append(dels, stepOf(o.del, e.Addr))
		}
		for _, e := range g.coming {
			puts = append(puts, stepOf(o.put, e.Addr))
		}
		first, then := dels, puts
		if g.source != nil {
			if len(g.staying) > 0 {
				continue
			}
			first, then = puts, dels
		}
		if len(then) > 0 {
			gate := o.join(first, fromIdentity)
			for _, step := range then {
				o.edge(gate, step, fromIdentity)
			}
		}
	}
}

func (o *orderer) orderChecksLast(active []*entry) {
	var changes, checks []int
	for _, e := range active {
		if e.Addr.Mode == addr.Managed {
			changes = append(changes, stepOf(o.put, e.Addr), stepOf(o.del, e.Addr))
		} else if e.instance.Config.Check != nil {
			checks = append(checks, o.put[e.Addr])
		}
	}
	if len(checks) > 0 {
		gate := o.join(changes, fromState)
		for _, step := range checks {
			o.edge(gate, step, fromState)
		}
	}
}

// isNews reports whether an inferred edge says something that the configuration and the plan do not already.
func (o *orderer) isNews(edge inferredEdge) bool {
	dependent, dependency := edge.waiter.Order.Dependencies, edge.wait.For.Static()
	if edge.wait.Deleting {
		dependent, _ = o.dependencies(o.entries[edge.wait.For.Current()])
		dependency = edge.waiter.Addr.Static()
	}
	return !slices.Contains(dependent, dependency) &&
		!slices.ContainsFunc(edge.waiter.Waits, func(w plan.Wait) bool { return w.For == edge.wait.For && w.Deleting == edge.wait.Deleting })
}

func (o *orderer) conclude(listed []*entry, graph dag.Graph, dropped []int) ([]plan.Step, hcl.Diagnostics) {
	for i := range o.steps {
		o.steps[i].After = graph[i]
	}
	name := func(step int) string {
		if o.steps[step].Kind == plan.Join {
			return "a group of steps"
		}
		return map[plan.StepKind]string{plan.Put: "applying ", plan.Del: "deleting "}[o.steps[step].Kind] + listed[o.steps[step].Change].Addr.String()
	}
	var diags hcl.Diagnostics
	for _, position := range dropped {
		edge := o.edges[position]
		delete(o.inferred, position)
		switch edge.Weakness {
		case fromConfig, fromIdentity:
			diags = append(diags, diag.Error("Cycle in the order of changes", "No order works: %s must come both before and after %s. "+
				"Make the change in two applies. Where two objects trade a port or a name, first give one of them a free one.", name(edge.First), name(edge.Then))...)
		case fromStateAcross, fromNewcomer: // The put does not need what is deleted, so this is nothing to warn of.
		default:
			diags = append(diags, diag.Warning("An ordering was given up", "berth would rather see to %s before %s, but other dependencies need the opposite.", name(edge.First), name(edge.Then))...)
		}
	}
	for _, e := range listed {
		e.Waits = nil // The plan shows only those that hold, and are news.
	}
	for position := range o.edges {
		if kept, ok := o.inferred[position]; ok && o.isNews(kept) {
			kept.waiter.Waits = append(kept.waiter.Waits, kept.wait)
		}
	}
	return o.steps, diags
}
