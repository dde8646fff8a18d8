package aws

import (
	"maps"
	"slices"
	"testing"

	"berth/internal/aws/session"
	"berth/internal/base/environ"
	"berth/internal/lang/addr"
	"berth/internal/lang/schema"
	"berth/internal/provider"
	"berth/internal/provider/plugin"
	"berth/test/peers"
)

func officialPlugin(t *testing.T) provider.Provider {
	executable := peers.Plugin(t, "aws")
	official := plugin.New(plugin.Options{
		Provider: addr.AWS,
		Locate:   func() (string, string, error) { return executable, "", nil },
		Env:      environ.Env{Vars: peers.Env(peers.Nowhere)},
	})
	t.Cleanup(func() { _ = official.Close() })
	return official
}

// The official plugin is the reference: state must be readable by both.
func TestSchemasMatchTheOfficialProvider(t *testing.T) {
	official := officialPlugin(t)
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
