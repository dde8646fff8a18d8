package aws

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"berth/internal/aws/session"
	"berth/internal/base/environ"
	"berth/internal/lang/addr"
	"berth/internal/lang/schema"
	"berth/internal/provider/plugin"
	"berth/test/peers"
)

// The official plugin is the reference: state must be readable by both.
func TestSchemasMatchTheOfficialProvider(t *testing.T) {
	executable := peers.Plugin(t, "aws")
	official := plugin.New(plugin.Options{
		Provider: addr.AWS,
		Locate:   func() (string, string, error) { return executable, "", nil },
		Env:      environ.Env{Vars: peers.Env(peers.Nowhere)},
	})
	t.Cleanup(func() { _ = official.Close() })

	t.Run("provider", func(t *testing.T) {
		theirs, err := official.ConfigSchema(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		ours, _ := New(official, session.Options{}).ConfigSchema(t.Context())
		compareBlocks(t, "", ours, theirs)
	})
	for _, native := range NativeTypes() {
		for _, name := range native.Names() {
			t.Run(ModeOf(native).String()+"/"+name, func(t *testing.T) {
				theirs, err := official.Schema(t.Context(), ModeOf(native), name)
				if removed := name == "aws_subnet_ids"; removed && err == nil {
					t.Fatal("the official provider has this type after all")
				} else if removed {
					return
				} else if err != nil {
					t.Fatal(err)
				}
				if ours := native.Schema().Version; ours != theirs.Version {
					t.Errorf("schema version is %d, want %d", ours, theirs.Version)
				}
				compareBlocks(t, "", native.Schema().Block, theirs.Block)
			})
		}
	}
}

func compareBlocks(t *testing.T, path string, ours, theirs *schema.Block) {
	t.Helper()
	type flags struct{ Required, Optional, Computed, Sensitive, WriteOnly bool }
	flagsOf := func(a *schema.Attribute) flags {
		return flags{a.Required, a.Optional, a.Computed, a.Sensitive, a.WriteOnly}
	}
	for _, name := range union(ours.Attributes, theirs.Attributes) {
		switch a, b := ours.Attributes[name], theirs.Attributes[name]; {
		case a == nil:
			t.Errorf("attribute %s%s is missing", path, name)
		case b == nil:
			t.Errorf("attribute %s%s is not an official one", path, name)
		case !a.ValueType().Equals(b.ValueType()):
			t.Errorf("%s%s is a %#v, want %#v", path, name, a.ValueType(), b.ValueType())
		case flagsOf(a) != flagsOf(b):
			t.Errorf("%s%s is %+v, want %+v", path, name, flagsOf(a), flagsOf(b))
		}
	}
	for _, name := range union(ours.Blocks, theirs.Blocks) {
		switch a, b := ours.Blocks[name], theirs.Blocks[name]; {
		case a == nil:
			t.Errorf("block %s%s is missing", path, name)
		case b == nil:
			t.Errorf("block %s%s is not an official one", path, name)
		case a.Nesting != b.Nesting || a.MinItems != b.MinItems || a.MaxItems != b.MaxItems:
			t.Errorf("%s%s has nesting %d and %d to %d items, want %d and %d to %d", path, name, a.Nesting, a.MinItems, a.MaxItems, b.Nesting, b.MinItems, b.MaxItems)
		default:
			compareBlocks(t, path+name+".", a.Block, b.Block)
		}
	}
}

func union[V any](a, b map[string]V) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

// An argument that reaches neither an SDK shape nor any code would be accepted and ignored.
func TestEveryFieldMapsToSomething(t *testing.T) {
	for _, native := range NativeTypes() {
		declared, shapes := native.Shapes()
		used := namesUsedIn(t, strings.TrimPrefix(declared.PkgPath(), "berth/internal/aws/"), "native")
		for _, fault := range native.Model().Unmapped(shapes, func(goName string) bool { return used[goName] }) {
			t.Errorf("%s %s: %s", ModeOf(native), native.Names()[0], fault)
		}
	}
}

// namesUsedIn collects the field names that the packages' code selects or sets in a literal.
func namesUsedIn(t *testing.T, dirs ...string) map[string]bool {
	used := map[string]bool{}
	for _, dir := range dirs {
		paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				switch node := node.(type) {
				case *ast.SelectorExpr:
					used[node.Sel.Name] = true
				case *ast.KeyValueExpr:
					if key, ok := node.Key.(*ast.Ident); ok {
						used[key.Name] = true
					}
				}
			}
		}
	}
	return used
}
