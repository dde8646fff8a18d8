package diag

import (
	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/crash"
)

// Guard turns a panic into an error, so that the rest of a run can still be recorded.
// It gives only places in the code: the panic's own text and a stack trace may hold secrets.
func Guard(do func()) (diags hcl.Diagnostics) {
	defer func() {
		if recover() != nil {
			diags = Error("Internal error", "This is a fault in berth. Please report it, with these places: %s.", crash.Places())
		}
	}()
	do()
	return nil
}
