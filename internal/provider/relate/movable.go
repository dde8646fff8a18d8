package relate

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Movable is an argument whose live value something else may move on purpose, such as an autoscaled count.
// One rule holds for them all: the live value stays, unless the user has edited that value since the last apply.
type Movable struct {
	Argument string
	// Split gives the parts of a known value that move on their own. It is nil for a number or string that moves as a whole.
	Split func(value cty.Value) Parts
	// Join gives the written value with some parts taken from the live one. If it is nil, the live value is taken whole.
	Join func(written, live cty.Value, parts []string) cty.Value
	// KeptIfOmitted says that leaving the argument out keeps the live value too.
	KeptIfOmitted bool
	// Guarded says that an update reads the argument again before it changes it, and fails if it has moved since the plan.
	Guarded bool
}

// Parts holds each part of a value under its name, as text that is equal whenever the meaning is.
type Parts map[string]string

// Whole names the only part of a value that is not split.
const Whole = "value"

// Movement is what the rule needs to know about one argument of one object.
type Movement struct {
	Last Parts // As configured at the last apply.
	Live cty.Value
}

// Equal reports whether two movements have the same effect.
func (k Movement) Equal(other Movement) bool {
	return maps.Equal(k.Last, other.Last) && k.Live.RawEquals(other.Live)
}

// Parts splits a value. It is nil for one that is null or not wholly known.
func (m Movable) Parts(value cty.Value) Parts {
	switch {
	case value == cty.NilVal || value.IsNull() || !value.IsWhollyKnown():
		return nil
	case m.Split != nil:
		return m.Split(value)
	}
	text, err := convert.Convert(value, cty.String)
	if err != nil {
		return nil
	}
	return Parts{Whole: text.AsString()}
}

// Of gives the argument of an object's value, or cty.NilVal if there is no object.
func (m Movable) Of(object cty.Value) cty.Value {
	if object == cty.NilVal || object.IsNull() || !object.Type().HasAttribute(m.Argument) {
		return cty.NilVal
	}
	return object.GetAttr(m.Argument)
}

// Memo gives what state keeps of a configured value: a number or string as it is, and of anything else only its parts.
// It is cty.NilVal if there is nothing to keep.
func (m Movable) Memo(value cty.Value) cty.Value {
	parts := m.Parts(value)
	switch {
	case parts == nil:
		return cty.NilVal
	case m.Split == nil:
		return value
	}
	texts := map[string]cty.Value{}
	for name, text := range parts {
		texts[name] = cty.StringVal(text)
	}
	return cty.ObjectVal(texts)
}

// Last is how the argument was configured at the last apply. Where state has no memo of that, the stored value stands in.
func (m Movable) Last(o *Object) Parts {
	memo, remembered := o.Remembered[m.Argument]
	switch {
	case !remembered:
		return m.Parts(m.Of(o.Stored))
	case !memo.Type().IsObjectType():
		return m.Parts(memo)
	}
	parts := Parts{}
	for name, text := range memo.AsValueMap() {
		if text.Type() == cty.String {
			parts[name] = text.AsString()
		}
	}
	return parts
}

// Kept lists, sorted, the parts that have moved and have not been edited.
func (m Movable) Kept(written cty.Value, keep Movement) (kept []string) {
	configured, live := m.Parts(written), m.Parts(keep.Live)
	omitted := m.KeptIfOmitted && written.IsNull()
	if configured == nil && !omitted {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(live)) {
		if omitted || configured[name] == keep.Last[name] && configured[name] != live[name] {
			kept = append(kept, name)
		}
	}
	return kept
}

// Merge gives the value to apply: the written one, with the live value of each part that is kept.
func (m Movable) Merge(written cty.Value, keep Movement) cty.Value {
	kept := m.Kept(written, keep)
	switch {
	case len(kept) == 0:
		return written
	case m.Join == nil:
		return keep.Live
	}
	return m.Join(written, keep.Live, kept)
}
