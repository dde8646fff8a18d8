package schema

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/mark"
)

// Proposed is the configuration with the prior object's computed values filled in: the
// starting point of a provider's plan. The prior is null for a create. The result has no marks.
func (b *Block) Proposed(prior, config cty.Value) cty.Value {
	config = mark.Strip(config)
	if prior.IsNull() || !present(config) {
		return config
	}
	return b.propose(mark.Strip(prior), config)
}

func (b *Block) propose(prior, config cty.Value) cty.Value {
	if !present(prior) || !b.traits().has(hasComputed) {
		return config
	}
	values := fields(config)
	for name, attr := range b.Attributes {
		switch before := field(prior, name); {
		case before.IsNull() && attr.Type != cty.DynamicPseudoType: // A null in a dynamic attribute has a type to keep.
		case attr.Computed && values[name].IsNull():
			if !attr.wasConfigured(before) {
				values[name] = before
			}
		case attr.Nested != nil:
			values[name] = attr.Nested.Object.proposeAll(attr.Nested.Nesting, before, values[name])
		}
	}
	for name, nested := range b.Blocks {
		switch before := field(prior, name); {
		case before.IsNull():
		case nested.Computed && nested.unset(values[name]):
			values[name] = before
		default:
			values[name] = nested.Block.proposeAll(nested.Nesting, before, values[name])
		}
	}
	return cty.ObjectVal(values)
}

func (b *Block) proposeAll(nesting Nesting, prior, config cty.Value) cty.Value {
	if !present(prior) || !b.traits().has(hasComputed) {
		return config
	}
	var unclaimed []cty.Value
	if nesting == Set {
		unclaimed = prior.AsValueSlice()
	}
	return nesting.rebuild(config, func(key, object cty.Value) cty.Value {
		if nesting.single() {
			return b.propose(prior, object)
		}
		if nesting != Set {
			return b.propose(element(prior, key), object)
		}
		i := slices.IndexFunc(unclaimed, func(before cty.Value) bool { return b.couldComeFrom(before, object) })
		if i < 0 {
			return object
		}
		before := unclaimed[i]
		unclaimed = slices.Delete(unclaimed, i, i+1)
		return b.propose(before, object)
	})
}

// wasConfigured reports whether a value holds a part that only a configuration can have set.
// Such a value must not outlive the argument's removal.
func (a *Attribute) wasConfigured(prior cty.Value) bool {
	return a.Optional && a.Nested != nil && a.Nested.holdsArgument(prior)
}

func (n *NestedAttributes) holdsArgument(v cty.Value) bool {
	for _, object := range n.Nesting.objects(nil, v) {
		for name, attr := range n.Object.Attributes {
			part := field(object, name)
			if !part.IsNull() && (!attr.Computed || attr.Nested != nil && attr.Nested.holdsArgument(part)) {
				return true
			}
		}
	}
	return false
}

// couldComeFrom reports whether an object differs from a configuration only in what a provider fills in.
func (b *Block) couldComeFrom(prior, config cty.Value) bool {
	if !present(prior) || !present(config) {
		return same(prior, config)
	}
	for name, attr := range b.Attributes {
		before, wanted := field(prior, name), field(config, name)
		switch {
		case wanted.IsNull() && (attr.Computed || attr.Defaulted):
		case attr.Nested != nil:
			if !attr.Nested.Object.allCouldComeFrom(attr.Nested.Nesting, before, wanted) {
				return false
			}
		case !same(before, wanted):
			return false
		}
	}
	for name, nested := range b.Blocks {
		wanted := field(config, name)
		if filledIn := nested.Computed && nested.unset(wanted); !filledIn && !nested.Block.allCouldComeFrom(nested.Nesting, field(prior, name), wanted) {
			return false
		}
	}
	return true
}

func (b *Block) allCouldComeFrom(nesting Nesting, prior, config cty.Value) bool {
	if nesting.single() {
		return b.couldComeFrom(prior, config)
	}
	if nesting == Set || !present(prior) || !present(config) {
		return same(prior, config)
	}
	for key, before := range prior.Elements() {
		if !b.couldComeFrom(before, element(config, key)) {
			return false
		}
	}
	return prior.LengthInt() == config.LengthInt()
}

// DeferredRead is the planned value of a data source or ephemeral resource that cannot be read
// yet: its configuration, marks included, with everything that the provider computes unknown.
func (b *Block) DeferredRead(config cty.Value) cty.Value { return b.deferAll(Single, config) }

func (b *Block) deferAll(nesting Nesting, config cty.Value) cty.Value {
	if !b.traits().has(hasComputed) {
		return config
	}
	return nesting.rebuild(config, func(_, object cty.Value) cty.Value {
		values := fields(object)
		for name, attr := range b.Attributes {
			if attr.Computed && values[name].IsNull() {
				values[name] = cty.UnknownVal(attr.ValueType())
			} else if attr.Nested != nil {
				values[name] = attr.Nested.Object.deferAll(attr.Nested.Nesting, values[name])
			}
		}
		for name, nested := range b.Blocks {
			if nested.Computed && nested.unset(values[name]) {
				values[name] = cty.UnknownVal(nested.Type())
			} else {
				values[name] = nested.Block.deferAll(nested.Nesting, values[name])
			}
		}
		return cty.ObjectVal(values)
	})
}
