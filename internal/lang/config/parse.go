package config

import (
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"berth/internal/base/diag"
	"berth/internal/base/nesting"
)

// parse reads decoded text in the syntax that its name implies. Everything after this point
// sees only an hcl.Body, so another dialect needs only to produce one.
func parse(text []byte, filename string) (hcl.Body, hcl.Diagnostics) {
	var file *hcl.File
	var diags hcl.Diagnostics
	if strings.HasSuffix(filename, ".json") {
		if diags = nesting.CheckJSON(text, filename); diags == nil {
			file, diags = hcljson.Parse(text, filename)
		}
	} else if diags = nesting.Check(hclsyntax.LexConfig, text, filename, hcl.InitialPos); diags == nil {
		file, diags = hclsyntax.ParseConfig(text, filename, hcl.InitialPos)
	}
	if diags.HasErrors() {
		return nil, explainSyntax(text, diags)
	}
	return file.Body, diags
}

// ParseExpression reads one expression, such as the text of a -var flag, within the loader's limits.
func ParseExpression(text, filename string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	if diags := nesting.Check(hclsyntax.LexExpression, []byte(text), filename, start); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseExpression([]byte(text), filename, start)
}

const maxSyntaxErrors = 20

// explainSyntax names a smart quote as the cause, in place of the errors that follow from it.
func explainSyntax(text []byte, diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		if d.Subject == nil || d.Subject.Start.Byte >= len(text) {
			continue
		}
		if r, _ := utf8.DecodeRune(text[d.Subject.Start.Byte:]); strings.ContainsRune("“”„‘’", r) {
			return diag.ErrorAt(*d.Subject, "Smart quotes are not valid",
				`The character %c is a smart quote, as word processors and web pages write. Replace each with a straight double quote (").`, r)
		}
	}
	return diags[:min(len(diags), maxSyntaxErrors)]
}
