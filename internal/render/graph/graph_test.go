package graph

import (
	"fmt"
	"testing"
)

func TestReduce(t *testing.T) {
	for name, c := range map[string]struct{ needs, want [][]int }{
		"chain":                  {[][]int{{1, 2, 3}, {2, 3}, {3}, {}}, [][]int{{1}, {2}, {3}, {}}},
		"diamond":                {[][]int{{1, 2, 3}, {3}, {3}, {}}, [][]int{{1, 2}, {3}, {3}, {}}},
		"a cycle loses no reach": {[][]int{{1, 2, 3}, {2, 3}, {1, 3}, {}}, [][]int{{1, 2}, {2, 3}, {1, 3}, {}}},
	} {
		if got := reduce(c.needs); fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
