package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// FunctionCalls lists the calls in an expression. In JSON it reads only the strings that name a provider's function.
func FunctionCalls(expr hcl.Expression) (calls []*hclsyntax.FunctionCallExpr) {
	if node, ok := expr.(hclsyntax.Node); ok {
		_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
				calls = append(calls, call)
			}
			return nil
		})
		return calls
	}
	if !hcljson.IsJSONExpression(expr) {
		return nil
	}
	literal, _ := expr.Value(nil) // With no context, templates stay text.
	_ = cty.Walk(literal, func(_ cty.Path, v cty.Value) (bool, error) {
		if v.Type() == cty.String && v.IsKnown() && !v.IsNull() && strings.Contains(v.AsString(), "provider::") {
			if template, diags := hclsyntax.ParseTemplate([]byte(v.AsString()), expr.Range().Filename, expr.Range().Start); !diags.HasErrors() {
				calls = append(calls, FunctionCalls(template)...)
			}
		}
		return true, nil
	})
	return calls
}
