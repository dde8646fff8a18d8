package diag

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Guard turns a panic into an error, so that the rest of a run can still be recorded.
// It gives only places in the code: the panic's own text and a stack trace may hold secrets.
func Guard(do func()) (diags hcl.Diagnostics) {
	defer func() {
		if recover() == nil {
			return
		}
		var places []string
		callers := make([]uintptr, 32)
		frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
		for more := true; more && len(places) < 8; {
			var frame runtime.Frame
			if frame, more = frames.Next(); !strings.HasPrefix(frame.Function, "runtime.") {
				places = append(places, fmt.Sprintf("%s/%s:%d", filepath.Base(filepath.Dir(frame.File)), filepath.Base(frame.File), frame.Line))
			}
		}
		diags = Error("Internal error", "This is a fault in berth. Please report it, with these places: %s.", strings.Join(places, ", "))
	}()
	do()
	return nil
}
