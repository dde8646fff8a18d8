// Package jsonout writes the JSON forms that Terraform writes, for programs to read.
package jsonout

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"berth/internal/lang/addr"
	"berth/internal/lang/mark"
)

func keyed(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }

// Known gives a value as JSON, secrets included. An unknown part is left out of an object, and is null elsewhere.
func Known(v cty.Value) any {
	switch v, _ = v.Unmark(); {
	case !v.IsKnown() || v.IsNull():
		return nil
	case v.Type() == cty.String:
		return v.AsString()
	case v.Type() == cty.Number:
		return json.Number(v.AsBigFloat().Text('f', -1))
	case v.Type() == cty.Bool:
		return v.True()
	case keyed(v):
		object := map[string]any{}
		for key, element := range v.Elements() {
			if element.IsKnown() {
				object[key.AsString()] = Known(element)
			}
		}
		return object
	default:
		list := []any{}
		for _, element := range v.Elements() {
			list = append(list, Known(element))
		}
		return list
	}
}

// present is like Known, for a field that is left out if the value is unknown, and null if it is null.
func present(v cty.Value) any {
	if v.IsNull() {
		return json.RawMessage("null")
	}
	return Known(v)
}

// shadow has a value's shape, with true for each part that has a property. False is left out of objects.
func shadow(v cty.Value, has func(cty.Value) bool) any {
	if has(v) {
		return true
	}
	switch v, _ = v.Unmark(); {
	case v.IsNull() || v.Type().IsPrimitiveType() || v.Type() == cty.DynamicPseudoType:
		return false
	case keyed(v):
		object := map[string]any{}
		if v.IsKnown() {
			for key, element := range v.Elements() {
				if part := shadow(element, has); part != false {
					object[key.AsString()] = part
				}
			}
		}
		return object
	default:
		list := []any{}
		if v.IsKnown() {
			for _, element := range v.Elements() {
				list = append(list, shadow(element, has))
			}
		}
		return list
	}
}

func unknownParts(v cty.Value) any { return shadow(v, func(v cty.Value) bool { return !v.IsKnown() }) }

func sensitiveParts(v cty.Value) any {
	return shadow(v, func(v cty.Value) bool { return v.HasMark(mark.Sensitive) })
}

func typeOf(v cty.Value) json.RawMessage {
	encoded, _ := ctyjson.MarshalType(v.Type()) // Only capsule types fail, and no output has one.
	return encoded
}

func keyOf(key addr.Key) any {
	if key == addr.NoKey {
		return nil
	}
	return Known(key.Value())
}

func pathsOf(paths []cty.Path) (lists [][]any) {
	for _, path := range paths {
		var steps []any
		for _, step := range path {
			switch step := step.(type) {
			case cty.GetAttrStep:
				steps = append(steps, step.Name)
			case cty.IndexStep:
				steps = append(steps, Known(step.Key))
			}
		}
		lists = append(lists, steps)
	}
	return lists
}
