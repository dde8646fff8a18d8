// Package dag finds and breaks cycles in graphs whose nodes are numbered from zero.
package dag

import (
	"cmp"
	"slices"
)

// Graph lists, for each node, the nodes that it waits for.
type Graph [][]int

// Components numbers the strongly connected components so that each comes after those it waits for.
func (g Graph) Components() (component []int, count int) {
	type frame struct{ node, next int }
	const unset = -1
	component = slices.Repeat([]int{unset}, len(g))
	entered, low := slices.Clone(component), make([]int, len(g))
	var open []int
	clock := 0
	for start := range g {
		if entered[start] != unset {
			continue
		}
		// Tarjan's algorithm, with its own stack: a chain may be as long as the graph.
		for path := []frame{{node: start}}; len(path) > 0; {
			top := &path[len(path)-1]
			node := top.node
			if entered[node] == unset {
				entered[node], low[node], clock = clock, clock, clock+1
				open = append(open, node)
			}
			if top.next < len(g[node]) {
				other := g[node][top.next]
				top.next++
				if entered[other] == unset {
					path = append(path, frame{node: other})
				} else if component[other] == unset {
					low[node] = min(low[node], entered[other])
				}
				continue
			}
			if path = path[:len(path)-1]; len(path) > 0 {
				parent := path[len(path)-1].node
				low[parent] = min(low[parent], low[node])
			}
			if low[node] == entered[node] {
				for member := unset; member != node; {
					member, open = open[len(open)-1], open[:len(open)-1]
					component[member] = count
				}
				count++
			}
		}
	}
	return component, count
}

// Cycles gives one cycle from each strongly connected component that has any. Each node in it waits for the next.
func (g Graph) Cycles() [][]int {
	component, count := g.Components()
	reported := make([]bool, count)
	var cycles [][]int
	for node, others := range g {
		for _, other := range others {
			if knot := component[node]; component[other] == knot && !reported[knot] {
				reported[knot] = true
				back := g.path(other, node)
				cycles = append(cycles, append([]int{node}, back[:len(back)-1]...))
			}
		}
	}
	return cycles
}

// path is a shortest way from one node to another, both included, or nil.
func (g Graph) path(from, to int) []int {
	cameFrom := map[int]int{from: from}
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == to {
			path := []int{to}
			for node := to; node != from; node = cameFrom[node] {
				path = append(path, cameFrom[node])
			}
			slices.Reverse(path)
			return path
		}
		for _, other := range g[queue[0]] {
			if _, seen := cameFrom[other]; !seen {
				cameFrom[other] = queue[0]
				queue = append(queue, other)
			}
		}
	}
	return nil
}

// Reach marks the given nodes and all that they wait for, directly or not.
func (g Graph) Reach(starts ...int) []bool {
	reached := make([]bool, len(g))
	for pending := slices.Clone(starts); len(pending) > 0; {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !reached[node] {
			reached[node] = true
			pending = append(pending, g[node]...)
		}
	}
	return reached
}

// Reversed lists, for each node, the nodes that wait for it.
func (g Graph) Reversed() Graph {
	reversed := make(Graph, len(g))
	for node, others := range g {
		for _, other := range others {
			reversed[other] = append(reversed[other], node)
		}
	}
	return reversed
}

// Edge says that one node comes before another.
type Edge struct {
	First, Then int
	Weakness    int // In a cycle, the weakest edge gives way.
}

// Untangle builds a graph without cycles, and gives the positions of the edges that it had to leave out.
// An edge is left out only if it would close a cycle of edges that are no weaker.
func Untangle(nodes int, edges []Edge) (g Graph, dropped []int) {
	g = make(Graph, nodes)
	for _, edge := range edges {
		g[edge.Then] = append(g[edge.Then], edge.First)
	}
	component, _ := g.Components()
	var knotted []int
	clear(g)
	for position, edge := range edges {
		if component[edge.First] == component[edge.Then] {
			knotted = append(knotted, position)
		} else {
			g[edge.Then] = append(g[edge.Then], edge.First)
		}
	}
	slices.SortStableFunc(knotted, func(a, b int) int { return cmp.Compare(edges[a].Weakness, edges[b].Weakness) })
	within := make(Graph, nodes)
	for _, position := range knotted {
		edge := edges[position]
		if within.path(edge.First, edge.Then) != nil {
			dropped = append(dropped, position)
			continue
		}
		within[edge.Then] = append(within[edge.Then], edge.First)
		g[edge.Then] = append(g[edge.Then], edge.First)
	}
	for node := range g {
		slices.Sort(g[node])
		g[node] = slices.Compact(g[node])
	}
	return g, dropped
}
