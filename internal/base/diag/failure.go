package diag

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Failure gives an error a heading, unless it is diagnostics already. It is nil for nil.
func Failure(summary string, err error) error {
	if diags, ok := errors.AsType[hcl.Diagnostics](err); ok {
		return diags
	} else if err != nil {
		return Error(summary, "%s.", Sentence(err.Error()))
	}
	return nil
}

// Sentence starts an error's text with a capital, and drops its full stop.
func Sentence(text string) string {
	text = strings.TrimSuffix(text, ".")
	first, _, _ := strings.Cut(text, " ")
	if first == "" || first == "berth" || strings.ContainsAny(first, "./_-:") { // A name keeps its case.
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
