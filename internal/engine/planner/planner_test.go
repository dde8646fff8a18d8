package planner

import (
	"fmt"
	"strings"
	"testing"

	"berth/internal/base/environ"
	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/eval"
	"berth/internal/state"
)

func compile(t *testing.T, text string) *eval.Program {
	t.Helper()
	snapshot := config.NewLoader(environ.Env{}).Snapshot()
	snapshot.Dirs["."], snapshot.Files["main.tf"] = []string{"main.tf"}, []byte(text)
	tree, diags := config.NewSnapshotLoader(environ.Env{}, snapshot).Load(".", config.Options{})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	program, diags := eval.Compile(tree)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return program
}

func target(t *testing.T, text string) addr.Target {
	t.Helper()
	parsed, err := addr.ParseTarget(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestScope(t *testing.T) {
	// c depends on b, and b on a. d stands alone, and the record of gone, which has no block, depends on a.
	program := compile(t, `
		resource "t" "a" {}
		resource "t" "b" { x = t.a.id }
		resource "t" "c" { x = t.b.id }
		resource "t" "d" {}`)
	stored := state.New()
	for name, dependencies := range map[string]string{"a": "", "b": "a", "c": "a b", "d": "", "gone": "a"} {
		object := &state.Object{}
		for dependency := range strings.FieldsSeq(dependencies) {
			object.Dependencies = append(object.Dependencies, target(t, "t."+dependency).Instance().Block)
		}
		stored.Set(target(t, "t."+name).Instance().Current(), object)
	}
	a, b := []addr.Target{target(t, "t.a")}, []addr.Target{target(t, "t.b")}
	for name, test := range map[string]struct {
		request plan.Request
		want    string
	}{
		"a whole plan":                            {plan.Request{Mode: plan.Normal}, "a b c d gone"},
		"a target brings its dependencies":        {plan.Request{Mode: plan.Normal, Targets: b}, "a b"},
		"an exclusion takes its dependents":       {plan.Request{Mode: plan.Normal, Excludes: b}, "a d gone"},
		"those include a record with no block":    {plan.Request{Mode: plan.Normal, Excludes: a}, "d"},
		"a destroyed target takes its dependents": {plan.Request{Mode: plan.Destroy, Targets: b}, "b c"},
		"a spared object keeps its dependencies":  {plan.Request{Mode: plan.Destroy, Excludes: b}, "c d gone"},
	} {
		scope := newScope(program, test.request, stored)
		var included []string
		for _, at := range stored.Addresses() {
			if scope.includes(at.Instance) {
				included = append(included, at.Name)
			}
		}
		if got := strings.Join(included, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestDestination(t *testing.T) {
	moved := func(from, to string) string { return fmt.Sprintf("moved {\nfrom = %s\nto = %s\n}\n", from, to) }
	const counted = `resource "t" "a" { count = 2 }` + "\n"
	for name, test := range map[string]struct{ text, from, want string }{
		"a block takes its keys along":     {moved("t.a", "t.b"), `t.a["k"]`, `t.b["k"]`},
		"another block stays":              {moved("t.a", "t.b"), "t.c", "t.c"},
		"one instance moves":               {moved("t.a[0]", `t.a["k"]`), "t.a[0]", `t.a["k"]`},
		"another instance stays":           {moved("t.a[0]", `t.a["k"]`), "t.a[1]", "t.a[1]"},
		"a chain is followed in any order": {moved("t.b", "t.c") + moved("t.a", "t.b"), "t.a", "t.c"},
		"the narrower move wins":           {moved("t.a", "t.b") + moved("t.a[1]", "t.c"), "t.a[1]", "t.c"},
		"a module takes all that it holds": {moved("module.m", "module.n"), "module.m[1].module.x.t.a", "module.n[1].module.x.t.a"},
		"count implies an index":           {counted, "t.a", "t.a[0]"},
		"a moved block chooses the index":  {counted + moved("t.a", "t.a[1]"), "t.a", "t.a[1]"},
		"without count the index goes":     {`resource "t" "a" {}`, "t.a[0]", "t.a"},
	} {
		root := compile(t, test.text).Tree
		moves, diags := movesOf(root)
		if got, _ := destination(root, moves, target(t, test.from).Instance()); got.String() != test.want || diags.HasErrors() {
			t.Errorf("%s: got %s and %v, want %s", name, got, diags, test.want)
		}
	}
}
