package builtin

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"berth/internal/base/nesting"
)

var syntaxFunctions = map[string]function.Function{
	"decode_tfvars": unary("content", cty.String, cty.DynamicPseudoType, decodeVariables),
	"encode_tfvars": unary("input", cty.DynamicPseudoType, cty.String, encodeVariables),
	"encode_expr": unary("expr", cty.DynamicPseudoType, cty.String, func(value cty.Value) (cty.Value, error) {
		return cty.StringVal(string(hclwrite.Format(hclwrite.TokensForValue(value).Bytes()))), nil
	}),
}

// unary defines a function that waits until all of its argument is known.
func unary(name string, from, to cty.Type, run func(cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: name, Type: from}},
		Type:   function.StaticReturnType(to),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !args[0].IsWhollyKnown() {
				return cty.UnknownVal(to), nil
			}
			return run(args[0])
		},
	})
}

func decodeVariables(content cty.Value) (cty.Value, error) {
	values, diags := parseVariables([]byte(content.AsString()))
	if diags.HasErrors() {
		// Only the summary is shown, since the detail may quote the text, which often holds secrets.
		return cty.NilVal, fmt.Errorf("line %d cannot be read as a variables file: %s", diags[0].Subject.Start.Line, diags[0].Summary)
	}
	return cty.ObjectVal(values), nil
}

func parseVariables(source []byte) (attrs, hcl.Diagnostics) {
	if diags := nesting.Check(hclsyntax.LexConfig, source, "", hcl.InitialPos); diags != nil {
		return nil, diags
	}
	file, diags := hclsyntax.ParseConfig(source, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	written, diags := file.Body.JustAttributes()
	values := attrs{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		value, more := written[name].Expr.Value(nil)
		values[name], diags = value, append(diags, more...)
	}
	return values, diags
}

func encodeVariables(object cty.Value) (cty.Value, error) {
	if !object.Type().IsObjectType() {
		return cty.NilVal, fmt.Errorf("only an object can be written as a variables file")
	}
	file := hclwrite.NewEmptyFile()
	for name, value := range object.Elements() {
		if !hclsyntax.ValidIdentifier(name.AsString()) {
			return cty.NilVal, fmt.Errorf("the key %s cannot be the name of a variable", name.AsString())
		}
		file.Body().SetAttributeValue(name.AsString(), value)
	}
	return cty.StringVal(string(file.Bytes())), nil
}
