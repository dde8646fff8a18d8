package schema

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// layout is what decoding needs of a block, worked out once.
type layout struct {
	arguments []argument
	blocks    []childBlocks
	// body declares every argument that has two spellings as a block.
	body *hcl.BodySchema
	// twoSpellings declares those same arguments as attributes. It is nil if there are none.
	twoSpellings *hcl.BodySchema
}

type argument struct {
	*Attribute
	name    string
	null    cty.Value
	accepts cty.Type // The value's type, with the nested attributes that may be omitted.
	// asBlocks is set for a list or set of objects, which old providers document as blocks.
	asBlocks *NestedBlock
}

type childBlocks struct {
	*NestedBlock
	name string
	none cty.Value
}

func (b *Block) layout() *layout {
	b.layoutOnce.Do(func() {
		l := &layout{body: &hcl.BodySchema{}}
		legacy := !b.traits().has(hasNestedAttributes)
		for _, name := range slices.Sorted(maps.Keys(b.Attributes)) {
			attr := b.Attributes[name]
			arg := argument{Attribute: attr, name: name, null: cty.NullVal(attr.ValueType()), accepts: attr.acceptedType()}
			if legacy {
				arg.asBlocks = blocksForType(attr.Type)
			}
			l.addArgument(arg)
		}
		for _, name := range slices.Sorted(maps.Keys(b.Blocks)) {
			nested := b.Blocks[name]
			header := hcl.BlockHeaderSchema{Type: name}
			if nested.Nesting == Map {
				header.LabelNames = []string{"key"}
			}
			l.body.Blocks = append(l.body.Blocks, header)
			l.blocks = append(l.blocks, childBlocks{nested, name, nested.Empty()})
		}
		b.layoutMemo = l
	})
	return b.layoutMemo
}

func (l *layout) addArgument(arg argument) {
	l.arguments = append(l.arguments, arg)
	if arg.asBlocks == nil {
		l.body.Attributes = append(l.body.Attributes, hcl.AttributeSchema{Name: arg.name, Required: arg.Required})
		return
	}
	if l.twoSpellings == nil {
		l.twoSpellings = &hcl.BodySchema{}
	}
	l.twoSpellings.Attributes = append(l.twoSpellings.Attributes, hcl.AttributeSchema{Name: arg.name})
	l.body.Blocks = append(l.body.Blocks, hcl.BlockHeaderSchema{Type: arg.name})
}

// schemaFor follows the body's own choice for each argument with two spellings.
// JSON reads either way, and is taken as an attribute.
func (l *layout) schemaFor(body hcl.Body) *hcl.BodySchema {
	if l.twoSpellings == nil {
		return l.body
	}
	written, _, _ := body.PartialContent(l.twoSpellings)
	if len(written.Attributes) == 0 {
		return l.body
	}
	chosen := &hcl.BodySchema{Attributes: slices.Clone(l.body.Attributes)}
	for _, header := range l.body.Blocks {
		if written.Attributes[header.Type] != nil {
			chosen.Attributes = append(chosen.Attributes, hcl.AttributeSchema{Name: header.Type})
		} else {
			chosen.Blocks = append(chosen.Blocks, header)
		}
	}
	return chosen
}

func blocksForType(ty cty.Type) *NestedBlock {
	if !ty.IsListType() && !ty.IsSetType() || !ty.ElementType().IsObjectType() {
		return nil
	}
	nested := &NestedBlock{Nesting: List, Block: &Block{Attributes: map[string]*Attribute{}}}
	if ty.IsSetType() {
		nested.Nesting = Set
	}
	for name, fieldType := range ty.ElementType().AttributeTypes() {
		nested.Block.Attributes[name] = &Attribute{Type: fieldType, Optional: true}
	}
	return nested
}

func (a *Attribute) acceptedType() cty.Type {
	if a.Nested == nil {
		return a.Type
	}
	types := make(map[string]cty.Type, len(a.Nested.Object.Attributes))
	var omissible []string
	for name, attr := range a.Nested.Object.Attributes {
		types[name] = attr.acceptedType()
		if !attr.Required {
			omissible = append(omissible, name)
		}
	}
	return a.Nested.Nesting.collect(cty.ObjectWithOptionalAttrs(types, omissible))
}

// traits tells which kinds of attribute occur in a block, at any depth.
type traits uint8

const (
	hasSensitive traits = 1 << iota
	hasWriteOnly
	hasComputed
	hasNestedAttributes
)

func (t traits) has(wanted traits) bool { return t&wanted != 0 }

func (t traits) when(condition bool) traits {
	if condition {
		return t
	}
	return 0
}

func (a *Attribute) ownTraits() traits {
	return hasSensitive.when(a.Sensitive) | hasWriteOnly.when(a.WriteOnly) |
		hasComputed.when(a.Computed) | hasNestedAttributes.when(a.Nested != nil)
}

func (b *Block) traits() traits {
	b.traitsOnce.Do(func() {
		for _, attr := range b.Attributes {
			b.traitsMemo |= attr.ownTraits()
			if attr.Nested != nil {
				b.traitsMemo |= attr.Nested.Object.traits()
			}
		}
		for _, nested := range b.Blocks {
			b.traitsMemo |= nested.Block.traits() | hasComputed.when(nested.Computed)
		}
	})
	return b.traitsMemo
}
