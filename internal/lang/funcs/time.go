package funcs

import (
	"errors"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func timeValue(t time.Time) cty.Value { return cty.StringVal(t.UTC().Format(time.RFC3339)) }

var timestampFunc = returning(cty.String, nil, func([]cty.Value) (cty.Value, error) {
	return timeValue(time.Now()), nil
})

func planTimestamp(planned time.Time) function.Function {
	return returning(cty.String, nil, func([]cty.Value) (cty.Value, error) {
		if planned.IsZero() {
			return cty.UnknownVal(cty.String), nil
		}
		return timeValue(planned), nil
	})
}

var timeCompareFunc = returning(cty.Number, texts("timestamp_a", "timestamp_b"), func(args []cty.Value) (cty.Value, error) {
	var moments [2]time.Time
	for i, arg := range args {
		var err error
		if moments[i], err = time.Parse(time.RFC3339, arg.AsString()); err != nil {
			// cty explains a bad timestamp without mention of Go's layouts.
			if _, explained := stdlib.TimeAdd(arg, cty.StringVal("0s")); explained != nil {
				err = errors.New(explained.Error())
			}
			return cty.NilVal, function.NewArgError(i, err)
		}
	}
	return cty.NumberIntVal(int64(moments[0].Compare(moments[1]))), nil
})
