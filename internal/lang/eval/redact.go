package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"berth/internal/lang/config"
)

// quotesValues holds the summaries of HCL's errors that quote a value whatever its marks.
var quotesValues = []string{"Duplicate object key", "Inconsistent conditional result types"}

// redact hides the cause of each error that may quote a secret. HCL gives a loop's variables
// none of the collection's marks, so nothing inside the loop can tell that they are secret.
func (u *uses) redact(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		if d.Subject == nil || d.Expression == nil || d.EvalContext == nil {
			continue
		}
		if u.inSecretLoop(d) || slices.Contains(quotesValues, d.Summary) && isSecret(d.Expression, d.EvalContext) {
			d.Detail = "The cause is not shown, because it may quote a sensitive or ephemeral value."
			d.Expression, d.EvalContext = nil, nil
		}
	}
	return diags
}

func (u *uses) inSecretLoop(d *hcl.Diagnostic) (secret bool) {
	for _, leaf := range u.leaves {
		node, ok := leaf.Expr.(hclsyntax.Node)
		// The loops of JSON and of dynamic blocks are not in view here, so any secret of the same argument counts.
		if (!ok || len(leaf.Iterators) > 0) && leaf.Expr.Range().Overlaps(*d.Subject) && u.readsSecret(leaf.Argument, d.EvalContext) {
			return true
		}
		if !ok {
			continue
		}
		_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
			if loop, ok := node.(*hclsyntax.ForExpr); ok && loop.Range().Overlaps(*d.Subject) && !loop.CollExpr.Range().Overlaps(*d.Subject) {
				secret = secret || isSecret(loop.CollExpr, d.EvalContext)
			}
			return nil
		})
	}
	return secret
}

func (u *uses) readsSecret(argument string, ctx *hcl.EvalContext) bool {
	return slices.ContainsFunc(u.leaves, func(leaf config.Leaf) bool {
		return leaf.Argument == argument && slices.ContainsFunc(leaf.Expr.Variables(), func(t hcl.Traversal) bool {
			value, _ := t.TraverseAbs(ctx)
			return value.IsMarked()
		})
	})
}

// isSecret reports whether an expression's value, or that of either result of a conditional, is marked as a whole.
func isSecret(expr hcl.Expression, ctx *hcl.EvalContext) bool {
	if choice, ok := expr.(*hclsyntax.ConditionalExpr); ok && (isSecret(choice.TrueResult, ctx) || isSecret(choice.FalseResult, ctx)) {
		return true
	}
	value, _ := expr.Value(ctx) // What fails is unknown, and so quotes nothing.
	return value.IsMarked()
}
