package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// Function returns a function that starts the plugin when it is first called.
func (p *plugin) Function(_ context.Context, name string) (function.Function, error) {
	known, err := p.catalog()
	if err != nil {
		return function.Function{}, err
	}
	declared, err := known.entry("functions", name)
	if err != nil {
		return function.Function{}, err
	}
	spec, err := decodeSignature(declared)
	if err != nil {
		return function.Function{}, fmt.Errorf("the plugin's declaration of %s is invalid: %w", name, err)
	}
	spec.Impl = func(args []cty.Value, resultType cty.Type) (cty.Value, error) {
		return p.callFunction(name, spec, args, resultType)
	}
	return function.New(spec), nil
}

func decodeSignature(declared message) (*function.Spec, error) {
	resultType, err := decodeType(declared.child("return"))
	if err != nil {
		return nil, err
	}
	spec := &function.Spec{Description: declared.text("summary"), Type: function.StaticReturnType(resultType)}
	for entry := range declared.each("parameters") {
		param, err := decodeParameter(entry)
		if err != nil {
			return nil, err
		}
		spec.Params = append(spec.Params, *param)
	}
	if declared.has("variadic_parameter") {
		spec.VarParam, err = decodeParameter(declared.child("variadic_parameter"))
	}
	return spec, err
}

func decodeParameter(entry message) (*function.Parameter, error) {
	paramType, err := decodeType(entry)
	return &function.Parameter{
		Name: entry.text("name"), Description: entry.text("description"), Type: paramType,
		AllowNull: entry.flag("allow_null_value"), AllowUnknown: entry.flag("allow_unknown_values"),
		AllowDynamicType: entry.flag("allow_null_value") || entry.flag("allow_unknown_values"),
	}, err
}

func (p *plugin) callFunction(name string, spec *function.Spec, args []cty.Value, resultType cty.Type) (cty.Value, error) {
	encoded := make([][]byte, len(args))
	for i, arg := range args {
		param := spec.VarParam
		if i < len(spec.Params) {
			param = &spec.Params[i]
		}
		if !param.AllowUnknown && !arg.IsWhollyKnown() {
			return cty.UnknownVal(resultType), nil
		}
		var err error
		if encoded[i], err = msgpack.Marshal(arg, param.Type); err != nil {
			return cty.NilVal, function.NewArgError(i, err)
		}
	}
	running, err := p.ready()
	if err != nil {
		return cty.NilVal, err
	}
	response, err := running.call(p.alive, callFunction, fields{"name": name, "arguments": encoded})
	if err != nil {
		return cty.NilVal, err
	}
	if !response.has("error") {
		return decodeValue(response.child("result"), resultType)
	}
	refusal := response.child("error")
	err = errors.New(refusal.text("text"))
	if at := refusal.number("function_argument"); refusal.has("function_argument") && at >= 0 && at < int64(len(args)) {
		err = function.NewArgError(int(at), err)
	}
	return cty.NilVal, err
}
