package funcs

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var endsWithFunc = returning(cty.Bool, texts("str", "suffix"), func(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(strings.HasSuffix(args[0].AsString(), args[1].AsString())), nil
})

var strContainsFunc = returning(cty.Bool, texts("str", "substr"), func(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(strings.Contains(args[0].AsString(), args[1].AsString())), nil
})

// The known start of an unknown string, such as "arn:${id}", is often enough to decide.
var startsWithFunc = returning(cty.Bool, params{{Name: "str", Type: cty.String, AllowUnknown: true}, param("prefix", cty.String)},
	func(args []cty.Value) (cty.Value, error) {
		start, prefix := args[0].Range().StringPrefix(), args[1].AsString()
		if args[0].IsKnown() {
			start = args[0].AsString()
		} else if len(start) < len(prefix) {
			return cty.UnknownVal(cty.Bool), nil
		}
		return cty.BoolVal(strings.HasPrefix(start, prefix)), nil
	})

var replaceFunc = returning(cty.String, texts("str", "substr", "replace"), func(args []cty.Value) (cty.Value, error) {
	subject, old, replacement := args[0].AsString(), args[1].AsString(), args[2].AsString()
	opened, slashBefore := strings.CutPrefix(old, "/")
	source, slashAfter := strings.CutSuffix(opened, "/")
	if !slashBefore || !slashAfter {
		return cty.StringVal(strings.ReplaceAll(subject, old, replacement)), nil
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		return cty.NilVal, err
	}
	return cty.StringVal(pattern.ReplaceAllString(subject, replacement)), nil
})

// cty's indent panics on a negative width, and asks for any amount of memory.
var indentFunc = returning(cty.String, params{param("spaces", cty.Number), param("str", cty.String)}, func(args []cty.Value) (cty.Value, error) {
	spaces, _ := args[0].AsBigFloat().Float64()
	switch {
	case spaces < 0:
		return cty.NilVal, function.NewArgError(0, errNegative)
	case spaces*float64(1+strings.Count(args[1].AsString(), "\n")) > MaxText:
		return cty.NilVal, fmt.Errorf("the result cannot be made: %w", errTooLong)
	}
	return stdlib.IndentFunc.Call(args)
})
