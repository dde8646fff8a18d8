// Package graph draws what depends on what in a plan.
package graph

import (
	"math/big"
	"slices"

	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
)

// Edge says that the change at From needs, or waits for, the one at To. Both are positions in a plan's Changes.
type Edge struct {
	From, To int
	// Inferred is nil for an edge from the configuration or the state.
	Inferred *plan.Wait
}

// Needs gives, for each change, the changes that it depends on, directly or not.
func Needs(p *plan.Plan) [][]int {
	instances := map[addr.Block][]int{}
	for i, c := range p.Changes {
		instances[c.Addr.Static()] = append(instances[c.Addr.Static()], i)
	}
	needs := make([][]int, len(p.Changes))
	for i, c := range p.Changes {
		for _, block := range c.Order.Dependencies {
			only := c.Order.InstancesOf(block)
			for _, other := range instances[block] {
				if other != i && (len(only) == 0 || slices.Contains(only, p.Changes[other].Addr.Instance)) {
					needs[i] = append(needs[i], other)
				}
			}
		}
	}
	return needs
}

// Edges gives every inferred edge, and those dependencies that no longer path implies.
func Edges(p *plan.Plan) (edges []Edge) {
	positions := map[addr.Instance]int{}
	for i, c := range slices.Backward(p.Changes) { // So that the current object stands for an instance.
		positions[c.Addr.Instance] = i
	}
	for from, direct := range reduce(Needs(p)) {
		for _, to := range direct {
			edges = append(edges, Edge{From: from, To: to})
		}
		for _, wait := range p.Changes[from].Waits {
			if to, listed := positions[wait.For]; listed {
				edges = append(edges, Edge{From: from, To: to, Inferred: &wait})
			}
		}
	}
	return edges
}

// reduce drops what a node needs through another. Records in state may need each other, and such pairs imply nothing.
func reduce(needs [][]int) [][]int {
	all, oneWay := make([]big.Int, len(needs)), make([]big.Int, len(needs))
	for node, others := range needs {
		for _, other := range others {
			all[node].SetBit(&all[node], other, 1)
		}
	}
	for node, others := range needs {
		for _, other := range others {
			oneWay[node].SetBit(&oneWay[node], other, 1-all[other].Bit(node))
		}
	}
	direct := make([][]int, len(needs))
	for node, others := range needs {
		var implied big.Int
		for _, other := range others {
			if oneWay[node].Bit(other) == 1 {
				implied.Or(&implied, &oneWay[other])
			}
		}
		direct[node] = slices.DeleteFunc(slices.Clone(others), func(other int) bool { return implied.Bit(other) == 1 })
	}
	return direct
}
