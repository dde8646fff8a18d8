package schema

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Unflatten reads the flat attributes of a format 3 state. The result has the shape of the
// block, but its leaves are still strings, and it lacks what is not stored: pass it to Salvage.
func (b *Block) Unflatten(flat map[string]string) cty.Value {
	return flatPart{below: flat}.value(b.Type())
}

// flatPart is the entry with one key, if there is one, and those whose keys go on from it.
type flatPart struct {
	text  *string
	below map[string]string
}

// children groups the entries by the next step of their keys, leaving out the counts.
func (p flatPart) children() map[string]flatPart {
	children := map[string]flatPart{}
	for key, text := range p.below {
		if key == "#" || key == "%" {
			continue
		}
		name, rest, deeper := strings.Cut(key, ".")
		child := children[name]
		if !deeper {
			child.text = &text
		} else if child.below == nil {
			child.below = map[string]string{rest: text}
		} else {
			child.below[rest] = text
		}
		children[name] = child
	}
	return children
}

func (p flatPart) value(ty cty.Type) cty.Value {
	if p.below == nil && p.text != nil {
		return cty.StringVal(*p.text)
	}
	count, listed := p.below["#"]
	switch {
	case ty.IsMapType() && ty.ElementType().IsPrimitiveType(): // Its keys may hold dots.
		entries := map[string]cty.Value{}
		for key, text := range p.below {
			if key != "%" && key != "#" && p.below["%"] != "0" {
				entries[key] = cty.StringVal(text)
			}
		}
		return cty.ObjectVal(entries)
	case count == "0": // Terraform 0.11 left old elements behind an emptied count.
		return cty.EmptyTupleVal
	case listed && !ty.IsMapType():
		return p.elements(ty)
	}
	if ty.IsListType() || ty.IsSetType() { // A map that has become a block.
		ty = ty.ElementType()
	}
	fields := map[string]cty.Value{}
	for name, child := range p.children() {
		if ty.IsMapType() {
			fields[name] = child.value(ty.ElementType())
		} else if ty.IsObjectType() && ty.HasAttribute(name) {
			fields[name] = child.value(ty.AttributeType(name))
		}
	}
	return cty.ObjectVal(fields)
}

// elements reads a list, whose keys are positions, or a set, whose keys are hashes.
func (p flatPart) elements(ty cty.Type) cty.Value {
	if ty.IsCollectionType() {
		ty = ty.ElementType()
	}
	children := p.children()
	var elements []cty.Value
	for _, key := range slices.SortedFunc(maps.Keys(children), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) {
		elements = append(elements, children[key].value(ty))
	}
	if count, _ := strconv.Atoi(p.below["#"]); count == 1 && len(elements) == 0 && ty.IsObjectType() {
		elements = append(elements, cty.EmptyObjectVal) // A block with nothing set in it.
	}
	return cty.TupleVal(elements)
}

// Salvage is Conform for what another version of the provider stored. It also follows the changes
// of type that lose nothing: "" to no number or bool, and a lone value to a list of one, or back.
func (b *Block) Salvage(stored cty.Value) (cty.Value, error) {
	return b.Conform(retype(stored, b.Type()))
}

func retype(v cty.Value, ty cty.Type) cty.Value {
	if !present(v) || ty == cty.DynamicPseudoType {
		return v
	}
	wantsList, isList := ty.IsListType() || ty.IsSetType(), v.CanIterateElements() && !keyed(v.Type())
	switch {
	case ty != cty.String && v.RawEquals(cty.StringVal("")), v.CanIterateElements() && v.LengthInt() == 0 && (ty.IsPrimitiveType() || isList != wantsList):
		return cty.NullVal(ty)
	case isList && !wantsList && v.LengthInt() == 1:
		return retype(v.AsValueSlice()[0], ty)
	case wantsList && !isList:
		return cty.TupleVal([]cty.Value{retype(v, ty.ElementType())})
	case wantsList:
		elements := v.AsValueSlice()
		for i, element := range elements {
			elements[i] = retype(element, ty.ElementType())
		}
		return cty.TupleVal(elements)
	case keyed(ty) && keyed(v.Type()):
		parts := v.AsValueMap()
		for name, part := range parts {
			if ty.IsMapType() {
				parts[name] = retype(part, ty.ElementType())
			} else if ty.HasAttribute(name) {
				parts[name] = retype(part, ty.AttributeType(name))
			}
		}
		return cty.ObjectVal(parts)
	}
	return v
}
