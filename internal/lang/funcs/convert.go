package funcs

import (
	"reflect"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"berth/internal/lang/mark"
)

func convertTo(want cty.Type) function.Function {
	mismatch := func(subject string) error {
		return function.NewArgErrorf(0, "cannot convert %s to %s", subject, want.FriendlyNameForConstraint())
	}
	return function.New(&function.Spec{
		Params: params{{Name: "v", Type: cty.DynamicPseudoType, AllowNull: true, AllowMarked: true, AllowDynamicType: true}},
		Type: func(args []cty.Value) (cty.Type, error) {
			if have := args[0].Type(); !have.Equals(want) && convert.GetConversionUnsafe(asList(args[0]).Type(), want) == nil {
				return cty.NilType, mismatch(have.FriendlyName())
			}
			return want, nil
		},
		Impl: ignoringType(func(args []cty.Value) (cty.Value, error) {
			converted, err := convert.Convert(asList(args[0]), want)
			switch have := args[0].Type(); {
			case err == nil:
				return converted, nil
			case mark.Ephemeral.In(args[0]):
				return cty.NilVal, mismatch("this ephemeral " + have.FriendlyName())
			case mark.Sensitive.In(args[0]):
				return cty.NilVal, mismatch("this sensitive " + have.FriendlyName())
			case have != cty.String:
				return cty.NilVal, mismatch(have.FriendlyName())
			case want == cty.Bool:
				return cty.NilVal, function.NewArgErrorf(0, `%s is neither "true" nor "false"`, textOf(args[0]))
			}
			return cty.NilVal, function.NewArgErrorf(0, "%s is not a decimal number", textOf(args[0]))
		}),
	})
}

// asList makes a list of a tuple whose elements have one type. To find that type, cty compares every element with every other.
func asList(v cty.Value) cty.Value {
	if !v.Type().IsTupleType() || !v.IsKnown() || v.IsNull() || v.IsMarked() || v.LengthInt() == 0 || v.Type().HasDynamicTypes() {
		return v
	}
	if elements := v.AsValueSlice(); cty.CanListVal(elements) {
		return cty.ListVal(elements)
	}
	return v
}

// remarking defines a function that keeps the type of its argument.
func remarking(run func(cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: params{anything("value")},
		Type:   func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return run(args[0]) },
	})
}

func without(unwanted mark.Mark, v cty.Value) cty.Value {
	plain, marks := v.Unmark()
	delete(marks, unwanted)
	return plain.WithMarks(marks)
}

var sensitiveFunc = remarking(func(v cty.Value) (cty.Value, error) { return v.Mark(mark.Sensitive), nil })

var nonsensitiveFunc = remarking(func(v cty.Value) (cty.Value, error) { return without(mark.Sensitive, v), nil })

var ephemeralAsNullFunc = remarking(func(v cty.Value) (cty.Value, error) {
	return cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if !part.HasMark(mark.Ephemeral) {
			return part, nil
		}
		blank := cty.NullVal(part.Type())
		if !part.IsKnown() {
			blank = cty.UnknownVal(part.Type())
		}
		return without(mark.Ephemeral, blank.WithSameMarks(part)), nil
	})
})

var isSensitiveFunc = returning(cty.Bool, params{anything("value")}, func(args []cty.Value) (cty.Value, error) {
	if !args[0].IsKnown() { // It may gain the mark with its value.
		return cty.UnknownVal(cty.Bool), nil
	}
	return cty.BoolVal(args[0].HasMark(mark.Sensitive)), nil
})

// TypeType is the type of what the console's type function returns. No other value holds one.
var TypeType = cty.Capsule("type", reflect.TypeFor[cty.Type]())

var typeFunc = returning(TypeType, params{anything("value")}, func(args []cty.Value) (cty.Value, error) {
	return cty.CapsuleVal(TypeType, new(args[0].Type())), nil
})

// TypeIn unwraps a result of the console's type function.
func TypeIn(v cty.Value) (cty.Type, bool) {
	v, _ = v.Unmark()
	if !v.Type().Equals(TypeType) || !v.IsKnown() || v.IsNull() {
		return cty.NilType, false
	}
	return *v.EncapsulatedValue().(*cty.Type), true
}
