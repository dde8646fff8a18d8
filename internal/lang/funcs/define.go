package funcs

import (
	"errors"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"berth/internal/lang/mark"
)

type (
	params = []function.Parameter
	body   = func(args []cty.Value) (cty.Value, error)
)

func param(name string, ty cty.Type) function.Parameter {
	return function.Parameter{Name: name, Type: ty}
}

func texts(names ...string) params {
	list := make(params, len(names))
	for i, name := range names {
		list[i] = param(name, cty.String)
	}
	return list
}

// anything is a parameter whose argument reaches the function as it is.
func anything(name string) function.Parameter {
	return unfiltered(param(name, cty.DynamicPseudoType))
}

func unfiltered(p function.Parameter) function.Parameter {
	p.AllowUnknown, p.AllowNull, p.AllowMarked, p.AllowDynamicType = true, true, true, true
	return p
}

func notNull(b *cty.RefinementBuilder) *cty.RefinementBuilder { return b.NotNull() }

func ignoringType(run body) function.ImplFunc {
	return func(args []cty.Value, _ cty.Type) (cty.Value, error) { return run(args) }
}

// returning defines a function whose result has one type and is never null.
func returning(result cty.Type, fixed params, run body) function.Function {
	return variadic(result, fixed, nil, run)
}

func variadic(result cty.Type, fixed params, rest *function.Parameter, run body) function.Function {
	return function.New(&function.Spec{
		Params: fixed, VarParam: rest,
		Type: function.StaticReturnType(result), RefineResult: notNull,
		Impl: ignoringType(run),
	})
}

// mapText defines a function from string to string that cannot fail.
func mapText(name string, transform func(string) string) function.Function {
	return returning(cty.String, texts(name), func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(transform(args[0].AsString())), nil
	})
}

// text is a string argument that knows whether an error may quote it.
type text struct {
	value string
	marks cty.ValueMarks
}

func textOf(v cty.Value) text {
	plain, marks := v.Unmark()
	return text{plain.AsString(), marks}
}

// String is the text as an error shows it.
func (t text) String() string {
	if kind := secrecy(t.marks); kind != "" {
		return "(" + kind + " value)"
	}
	return strconv.Quote(t.value)
}

func secrecy(marks cty.ValueMarks) string {
	switch sensitive, ephemeral := marks.Has(mark.Sensitive), marks.Has(mark.Ephemeral); {
	case sensitive && ephemeral:
		return "ephemeral sensitive"
	case ephemeral:
		return "ephemeral"
	case sensitive:
		return "sensitive"
	}
	return ""
}

// fromText defines a function of one string that sees its marks and passes them on.
func fromText(name string, result cty.Type, run func(text) (cty.Value, error)) function.Function {
	return returning(result, params{{Name: name, Type: cty.String, AllowMarked: true}}, func(args []cty.Value) (cty.Value, error) {
		arg := textOf(args[0])
		value, err := run(arg)
		if err != nil {
			return cty.NilVal, err
		}
		return value.WithMarks(arg.marks), nil
	})
}

// facade has the parameters of fn, but leaves every check of the arguments to run.
func facade(fn function.Function, run body) *function.Spec {
	spec := &function.Spec{Params: fn.Params(), Type: function.StaticReturnType(cty.DynamicPseudoType), Impl: ignoringType(run)}
	for i, p := range spec.Params {
		spec.Params[i] = unfiltered(p)
	}
	if rest := fn.VarParam(); rest != nil {
		spec.VarParam = new(unfiltered(*rest))
	}
	return spec
}

var errWithheld = errors.New("the cause is not shown, since it could reveal a sensitive or ephemeral argument; try the call on a value that is not secret")

// hidingSecrets wraps a function whose errors quote its arguments, so that they show no secret.
func hidingSecrets(fn function.Function) function.Function {
	return function.New(facade(fn, func(args []cty.Value) (cty.Value, error) {
		value, err := fn.Call(args)
		if err == nil || !slices.ContainsFunc(args, holdsSecret) {
			return value, err
		}
		if about, ok := errors.AsType[function.ArgError](err); ok {
			return cty.NilVal, function.NewArgError(about.Index, errWithheld)
		}
		return cty.NilVal, errWithheld
	}))
}

func holdsSecret(v cty.Value) bool { return mark.Sensitive.In(v) || mark.Ephemeral.In(v) }
