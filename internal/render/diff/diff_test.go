package diff

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/mark"
)

func value(t *testing.T, text string) cty.Value {
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	v, diags := expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"secret": cty.StringVal("hush").Mark(mark.Sensitive), "later": cty.DynamicVal}})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return v
}

// Each want is the output with its spacing squeezed out.
func TestAttribute(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`1`, `2`, `~ a = 1 -> 2`},
		{`"x"`, `null`, `- a = "x" -> null`},
		{`[1]`, `later`, `~ a = [ - 1, ] -> (known after apply)`},
		{`[1, 2, 3]`, `[1, 3, 4]`, `~ a = [ # (1 unchanged element hidden) - 2, # (1 unchanged element hidden) + 4, ]`},
		{`{ k = 1, j = 1 }`, `{ k = 2, j = 1 }`, `~ a = { ~ k = 1 -> 2 # (1 unchanged attribute hidden) }`},
		{`[{ name = "p", v = 1 }]`, `[{ name = "o" }, { name = "p", v = 2 }]`, `~ a = [ + { + name = "o" }, ~ { name = "p" ~ v = 1 -> 2 }, ]`},
		{`[{ name = "p" }, { name = "q" }]`, `[{ name = "q" }, { name = "p" }]`,
			`~ a = [ - { - name = "p" }, # (1 unchanged element hidden) + { + name = "p" }, ]`},
		{`"one\ntwo"`, `"one\nthree"`, `~ a = <<-EOT one - two + three EOT`},
		{`"{\"k\": 1}"`, `"{\"k\":1}"`, `~ a = jsonencode( # only its spelling changes { # (1 unchanged attribute hidden) } )`},
		{`"hush"`, `secret`, `~ a = (sensitive value)`},
		{`[secret]`, `["hush", 1]`, `~ a = [ ~ (sensitive value), + 1, ]`},
		{`{ k = secret }`, `later`, `~ a = { - k = (sensitive value) } -> (known after apply)`},
		{`null`, `"\u001b[2J\n\u202eb"`, `+ a = <<-EOT \u001b[2J \u202eb EOT`},
	} {
		var p Printer
		p.Attribute("a", 0, value(t, c.before), value(t, c.after))
		if got := strings.Join(strings.Fields(p.String()), " "); got != c.want {
			t.Errorf("%s to %s:\n got %s\nwant %s", c.before, c.after, got, c.want)
		}
	}
}
