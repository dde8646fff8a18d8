package cli

import (
	"errors"
	"fmt"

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
		diags = diag.Error(diag.Sentence(err.Error()), "")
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

// succeed shows a message if there is no error, and gives the error back.
func (a *app) succeed(err error, format string, args ...any) error {
	if err == nil {
		a.human.Success(format, args...)
	}
	return err
}
