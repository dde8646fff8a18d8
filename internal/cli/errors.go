package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/diag"
)

// exitCode ends a command with a code of its own and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// report shows an error, and gives the exit code for it.
func (a *app) report(err error) int {
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err == nil {
		return 0
	}
	diags, ok := errors.AsType[hcl.Diagnostics](err)
	if !ok {
		diags = diag.Error(sentence(err.Error()), "")
	}
	a.view.Diagnostics(diags)
	return 1
}

// check shows warnings at once, and gives errors back for Main to show.
func (a *app) check(diags hcl.Diagnostics) error {
	if diags.HasErrors() {
		return diags
	}
	a.view.Diagnostics(diags)
	return nil
}

// failure is an error with a heading, or nil.
func failure(summary string, err error) error {
	if diags, ok := errors.AsType[hcl.Diagnostics](err); ok {
		return diags
	} else if err != nil {
		return diag.Error(summary, "%s.", sentence(err.Error()))
	}
	return nil
}

func sentence(text string) string {
	text = strings.TrimSuffix(text, ".")
	first, _, _ := strings.Cut(text, " ")
	if first == "" || first == "berth" || strings.ContainsAny(first, "./_-:") { // A name keeps its case.
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
