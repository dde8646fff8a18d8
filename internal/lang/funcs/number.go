package funcs

import (
	"errors"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"github.com/zclconf/go-cty/cty/gocty"
)

var errNegative = errors.New("must not be negative")

// cty's signum takes any number, and OpenTofu 1.11's only a whole one.
var signumFunc = returning(cty.Number, params{param("num", cty.Number)}, func(args []cty.Value) (cty.Value, error) {
	if err := gocty.FromCtyValue(args[0], new(int)); err != nil {
		return cty.NilVal, err
	}
	return stdlib.Signum(args[0])
})

var sumFunc = returning(cty.Number, params{param("list", cty.DynamicPseudoType)}, func(args []cty.Value) (cty.Value, error) {
	switch list := args[0]; {
	case !list.CanIterateElements():
		return cty.NilVal, function.NewArgErrorf(0, "it takes a list, a set or a tuple of numbers")
	case list.LengthInt() == 0:
		return cty.NilVal, function.NewArgErrorf(0, "there are no numbers to add")
	case !isSequence(list.Type()) && !list.Type().IsSetType():
		return cty.NilVal, function.NewArgErrorf(0, "it takes a list, a set or a tuple, and this is a %s", list.Type().FriendlyName())
	case !list.IsWhollyKnown():
		return cty.UnknownVal(cty.Number), nil
	}
	var total cty.Value
	for i, element := range args[0].AsValueSlice() {
		term, err := convert.Convert(element, cty.Number)
		switch {
		case err != nil || term.IsNull():
			return cty.NilVal, function.NewArgErrorf(0, "every element must be a number")
		case i == 0:
			total = term
		case term.AsBigFloat().IsInf() && total.RawEquals(term.Negate()):
			return cty.NilVal, errors.New("infinity and minus infinity have no sum")
		default:
			total = total.Add(term)
		}
	}
	return total, nil
})
