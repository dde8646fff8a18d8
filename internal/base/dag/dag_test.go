package dag

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCyclesGivesOneForEachKnot(t *testing.T) {
	got := Graph{{1}, {2}, {0, 3}, {}, {4}, {3}}.Cycles()
	if want := [][]int{{0, 1, 2}, {4}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUntangleDropsOnlyWhatClosesACycleOfStrongerEdges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		const nodes = 8
		edges := make([]Edge, random.IntN(16))
		for i := range edges {
			edges[i] = Edge{random.IntN(nodes), random.IntN(nodes), random.IntN(3)}
		}
		g, dropped := Untangle(nodes, edges)
		if cycles := g.Cycles(); cycles != nil {
			t.Fatalf("%v: cycles %v are left", edges, cycles)
		}
		for position, edge := range edges {
			if !slices.Contains(dropped, position) {
				if !slices.Contains(g[edge.Then], edge.First) {
					t.Fatalf("%v: %v is neither kept nor dropped", edges, edge)
				}
				continue
			}
			stronger := make(Graph, nodes)
			for i, other := range edges {
				if other.Weakness <= edge.Weakness && !slices.Contains(dropped, i) {
					stronger[other.Then] = append(stronger[other.Then], other.First)
				}
			}
			if !stronger.Reach(edge.First)[edge.Then] {
				t.Fatalf("%v: %v was dropped for no reason", edges, edge)
			}
		}
	}
}
