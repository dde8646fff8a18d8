package order

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/dag"
	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
	"berth/internal/lang/eval"
)

// at gives the address of a resource of the type t, as in at("a") or at("a[0]").
func at(name string) addr.Instance {
	parsed, err := addr.ParseInstance("t." + name)
	if err != nil {
		panic(err)
	}
	return parsed
}

func objects(names ...string) (list []addr.Object) {
	for _, name := range names {
		list = append(list, at(name).Current())
	}
	return list
}

type option func(*Change)

func change(action plan.Action, name string, options ...option) Change {
	c := Change{Change: &plan.Change{Addr: at(name).Current(), Action: action}, Node: &eval.Node{Instance: new(at(name))}}
	for _, apply := range options {
		apply(&c)
	}
	return c
}

// reads makes the configuration refer to an instance, which in turn refers to the others.
func reads(name string, indirect ...string) option {
	return func(c *Change) {
		node := &eval.Node{Instance: new(at(name))}
		for _, other := range indirect {
			node.Reads = append(node.Reads, eval.Read{Node: &eval.Node{Instance: new(at(other))}})
		}
		c.Node.Reads = append(c.Node.Reads, eval.Read{Node: node})
		c.Order.Dependencies = append(c.Order.Dependencies, at(name).Static())
	}
}

// used records in state that the object depends on a block, or on one of its instances.
func used(name string) option {
	return func(c *Change) {
		c.Prior.Dependencies = append(c.Prior.Dependencies, at(name).Static())
		if at(name).Key != addr.NoKey {
			c.Prior.After = append(c.Prior.After, at(name))
		}
	}
}

func waits(own plan.StepClass, name string, theirs plan.StepClass) option {
	return func(c *Change) { c.Waits = append(c.Waits, plan.Wait{For: at(name), Own: own, Theirs: theirs}) }
}

func born(position int) option { return func(c *Change) { c.Born = position } }

func moves(from, to string, trades bool) option {
	return func(c *Change) { c.OldIdentity, c.NewIdentity, c.Trades = from, to, trades }
}

func createFirst(c *Change) { c.CreateFirst = true }
func deleteLate(c *Change)  { c.DeleteLate = true }
func interim(c *Change)     { c.Interim = map[string]cty.Value{"argument": cty.True} }
func finishLater(c *Change) { c.FinishLater = true }

func nameOf(step plan.Step, changes []*plan.Change) string {
	return fmt.Sprint(step.Kind, " ", strings.TrimPrefix(changes[step.Change].Addr.Instance.String(), "t."))
}

// describe lists "x < y" for each pair of steps with nothing but barriers between them, and each step that is in no pair.
func describe(steps []plan.Step, changes []*plan.Change) (lines []string) {
	graph := make(dag.Graph, len(steps))
	for i, step := range steps {
		graph[i] = step.After
	}
	precedes := func(first, then int) bool {
		return first != then && steps[first].Kind != plan.StepBarrier && steps[then].Kind != plan.StepBarrier && graph.Reach(then)[first]
	}
	for then, step := range steps {
		alone := step.Kind != plan.StepBarrier
		for first := range steps {
			alone = alone && !precedes(first, then) && !precedes(then, first)
			direct := precedes(first, then)
			for between := range steps {
				direct = direct && (!precedes(first, between) || !precedes(between, then))
			}
			if direct {
				lines = append(lines, nameOf(steps[first], changes)+" < "+nameOf(step, changes))
			}
		}
		if alone {
			lines = append(lines, nameOf(step, changes))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestSteps(t *testing.T) {
	const create, update, replace, remove = plan.Create, plan.Update, plan.Replace, plan.Delete
	swap := map[string]Group{"1": {Vacating: objects("a"), Claiming: objects("b")}, "2": {Vacating: objects("b"), Claiming: objects("a")}}
	for name, test := range map[string]struct {
		changes []Change
		groups  map[string]Group
		want    string // The lines of describe, in any order.
		says    string // The summary of the only diagnostic.
	}{
		"configuration: a write follows what it reads": {
			changes: []Change{change(update, "a"), change(create, "b", reads("a")), change(create, "c")},
			want:    "update a < create b, create c",
		},
		"configuration: the order passes through an unchanged object": {
			changes: []Change{change(update, "a"), change(plan.NoOp, "b", reads("a")), change(update, "c", reads("b", "a"))},
			want:    "update a < update c",
		},
		"configuration: a delete follows what its provider block reads": {
			changes: []Change{change(update, "a"), change(remove, "b", func(c *Change) { c.ProviderNode = change(update, "a").Node })},
			want:    "update a < delete b",
		},
		"one instance: delete, then create": {changes: []Change{change(replace, "a")}, want: "delete a < create a"},
		"one instance: create first":        {changes: []Change{change(replace, "a", createFirst)}, want: "create a < delete a"},
		"one instance: the old object is retained": {
			changes: []Change{change(replace, "a", func(c *Change) { c.Retained = true })},
			want:    "forget a < create a",
		},
		"one instance: the delete is postponed": {
			changes: []Change{change(replace, "a", createFirst, func(c *Change) { c.Postponed = true })},
			want:    "create a",
		},
		"one instance: a deposed object outlasts the write": {
			changes: []Change{change(update, "a"), change(remove, "a", deleteLate, func(c *Change) { c.Addr.Deposed = "00000001" })},
			want:    "update a < delete a",
		},
		"one name: it is freed first": {
			changes: []Change{change(create, "a"), change(remove, "b")},
			groups:  map[string]Group{"name": {Leaving: objects("b"), Coming: objects("a")}},
			want:    "delete b < create a",
		},
		"sharing: the new holder comes before the last old one goes": {
			changes: []Change{change(create, "a"), change(remove, "b")},
			groups:  map[string]Group{"name": {Leaving: objects("b"), Coming: objects("a"), LivesOn: true}},
			want:    "create a < delete b",
		},
		"sharing: no order is needed while a holder stays": {
			changes: []Change{change(create, "a"), change(remove, "b")},
			groups:  map[string]Group{"name": {Leaving: objects("b"), Coming: objects("a"), LivesOn: true, HolderStays: true}},
			want:    "create a, delete b",
		},
		"one slot: it is vacated first": {
			changes: []Change{change(create, "a"), change(update, "b", moves("1", "2", false))},
			groups:  map[string]Group{"1": {Vacating: objects("b"), Coming: objects("a")}, "2": {Claiming: objects("b")}},
			want:    "update b < create a",
		},
		"one slot: a trade needs no order": {
			changes: []Change{change(update, "a", moves("1", "2", true)), change(update, "b", moves("2", "1", true))},
			groups:  swap,
			want:    "update a, update b",
		},
		"state: the dependent is deleted first": {
			changes: []Change{change(remove, "a"), change(remove, "b", used("a"))},
			want:    "delete b < delete a",
		},
		"state: only the instance that was used waits": {
			changes: []Change{change(remove, "a[0]"), change(remove, "a[1]"), change(remove, "b", used("a[1]"))},
			want:    "delete a[0], delete b < delete a[1]",
		},
		"state: a whole block waits": {
			changes: []Change{change(remove, "a[0]"), change(remove, "a[1]"), change(remove, "b", used("a"))},
			want:    "delete b < delete a[0], delete b < delete a[1]",
		},
		"state: a dependent is deleted before its dependency is written": {
			changes: []Change{change(update, "a"), change(remove, "b", used("a"))},
			want:    "delete b < update a",
		},
		"state: a dependent that is deleted late follows that write": {
			changes: []Change{change(update, "a"), change(remove, "b", used("a"), deleteLate)},
			want:    "update a < delete b",
		},
		"state: a dependency is deleted before its dependent is written": {
			changes: []Change{change(remove, "a"), change(update, "b", used("a"))},
			want:    "delete a < update b",
		},
		"state: a dependency that is deleted late follows that write": {
			changes: []Change{change(remove, "a", deleteLate), change(update, "b", used("a"))},
			want:    "update b < delete a",
		},
		"state: a forgotten object holds up nothing": {
			changes: []Change{change(plan.Forget, "a"), change(remove, "b", used("a"))},
			want:    "delete b, forget a",
		},
		"both are replaced": {
			changes: []Change{change(replace, "a"), change(replace, "b", reads("a"), used("a"))},
			want:    "delete b < delete a, delete a < create a, create a < create b",
		},
		"create before destroy: the user moves between the two steps": {
			changes: []Change{change(replace, "a", createFirst), change(update, "b", reads("a"), used("a"))},
			want:    "create a < update b, update b < delete a",
		},
		"create before destroy: it delays the delete of a dependency": {
			changes: []Change{change(remove, "a"), change(replace, "b", createFirst, used("a"))},
			want:    "create b < delete b, delete b < delete a",
		},
		"detach: the user drops its dependency before that is replaced": {
			changes: []Change{change(replace, "a"), change(update, "b", interim, reads("a"), used("a"))},
			want:    "detach b < delete a, delete a < create a, create a < update b",
		},
		"finish update: the old dependency stays until its users have moved": {
			changes: []Change{
				change(replace, "a", createFirst),
				change(update, "b", interim, finishLater, reads("a"), used("a"), waits(plan.Removal, "c", plan.Write)),
				change(update, "c", reads("b")),
			},
			want: "create a < update b, update b < update c, update c < finish-update b, finish-update b < delete a",
		},
		"inference: between writes": {
			changes: []Change{change(create, "a"), change(create, "b", waits(plan.Write, "a", plan.Write))},
			want:    "create a < create b",
		},
		"inference: between deletes": {
			changes: []Change{change(remove, "a", waits(plan.Removal, "b", plan.Removal)), change(remove, "b")},
			want:    "delete b < delete a",
		},
		"a new object waits for the instances that its dependency loses": {
			changes: []Change{change(plan.NoOp, "a[0]"), change(remove, "a[1]"), change(create, "b", reads("a[0]"))},
			want:    "delete a[1] < create b",
		},
		"a new object does not wait for a late delete": {
			changes: []Change{change(plan.NoOp, "a[0]"), change(remove, "a[1]", deleteLate), change(create, "b", reads("a[0]"))},
			want:    "create b, delete a[1]",
		},
		"a check is read last": {
			changes: []Change{
				change(create, "a"), change(remove, "b"), change(plan.Read, "c", func(c *Change) { c.Addr.Mode, c.InCheck = addr.Data, true }),
			},
			want: "create a < read data.t.c, delete b < read data.t.c",
		},
		"cycle: an inferred edge gives way to a reference": {
			changes: []Change{change(create, "a", waits(plan.Write, "b", plan.Write)), change(create, "b", reads("a"))},
			want:    "create a < create b",
			says:    "An ordering was given up",
		},
		"cycle: of records that depend on each other, the younger goes first": {
			changes: []Change{change(remove, "a", used("b"), born(1)), change(remove, "b", used("a"), born(2))},
			want:    "delete b < delete a",
			says:    "An ordering was given up",
		},
		"cycle: ages also order the instances of blocks": {
			changes: []Change{
				change(remove, "a[0]", used("b"), born(1)), change(remove, "a[1]", born(3)), change(remove, "b", used("a"), born(2)),
			},
			want: "delete b < delete a[0], delete b < delete a[1]",
			says: "An ordering was given up",
		},
		"cycle: slots that cannot be traded cannot be swapped": {
			changes: []Change{change(update, "a", moves("1", "2", false)), change(update, "b", moves("2", "1", false))},
			groups:  swap,
			want:    "update a < update b",
			says:    "Cycle in the order of changes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var given []plan.Change
			for _, c := range test.changes {
				given = append(given, *c.Change)
			}
			steps, ordered, diags := Steps(test.changes, test.groups)
			if got, want := describe(steps, ordered), slices.Sorted(strings.SplitSeq(test.want, ", ")); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			var said []string
			for _, d := range diags {
				said = append(said, d.Summary)
			}
			if strings.Join(said, ", ") != test.says {
				t.Errorf("it says %q, want %q", said, test.says)
			}
			for i, c := range test.changes {
				if !reflect.DeepEqual(*c.Change, given[i]) {
					t.Errorf("it has edited the change to %s that it was given", c.Addr)
				}
			}
		})
	}
}

func TestRemovalsAndMarkedWritesNeedHealth(t *testing.T) {
	steps, ordered, _ := Steps([]Change{
		change(plan.Replace, "a"), change(plan.Update, "b", interim), change(plan.Create, "c", func(c *Change) { c.NeedsHealth = true }),
	}, nil)
	got := map[string]bool{}
	for _, step := range steps {
		got[nameOf(step, ordered)] = step.NeedsHealth
	}
	if want := map[string]bool{"create a": false, "delete a": true, "update b": false, "detach b": true, "create c": true}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyWaitsThatAddSomethingAreShown(t *testing.T) {
	after := func(name string) option { return waits(plan.Write, name, plan.Write) }
	_, ordered, _ := Steps([]Change{
		change(plan.Create, "a", reads("referred"), after("referred"), after("unchanged"), after("inferred"), after("inferred"), after("cyclic")),
		change(plan.Create, "referred"), change(plan.NoOp, "unchanged"), change(plan.Create, "inferred"), change(plan.Create, "cyclic", reads("a")),
	}, nil)
	if got := ordered[0].Waits; len(got) != 1 || got[0].For != at("inferred") {
		t.Errorf("got %v, want one wait for t.inferred", got)
	}
}

func TestEachTraderMakesAllTheMoves(t *testing.T) {
	_, ordered, _ := Steps(
		[]Change{change(plan.Update, "a", moves("1", "2", true)), change(plan.Update, "b", moves("2", "1", true))},
		map[string]Group{"1": {Vacating: objects("a"), Claiming: objects("b")}, "2": {Vacating: objects("b"), Claiming: objects("a")}},
	)
	for _, c := range ordered {
		if !slices.Equal(c.Along, []addr.Instance{at("a"), at("b")}) {
			t.Errorf("%s moves along with %v", c.Addr, c.Along)
		}
	}
}

func TestEdgesGrowWithTheNumberOfInstancesAndNotItsSquare(t *testing.T) {
	const instances = 50
	var changes []Change
	for i := range instances {
		changes = append(changes, change(plan.Delete, fmt.Sprintf("a[%d]", i)), change(plan.Delete, fmt.Sprintf("b[%d]", i), used("a")))
	}
	steps, _, _ := Steps(changes, nil)
	edges := 0
	for _, step := range steps {
		edges += len(step.After)
	}
	if edges < 2*instances || edges > 3*instances {
		t.Errorf("got %d edges for %d instances", edges, 2*instances)
	}
}
