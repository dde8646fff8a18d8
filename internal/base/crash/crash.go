// Package crash says where a panic happened.
package crash

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Places lists the files and lines that led to a panic, innermost first. Call it from the deferred function that recovered.
// It gives nothing else, since a stack trace shows arguments, which may be secret.
func Places() string {
	var places []string
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for more := true; more && len(places) < 8; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.HasPrefix(frame.Function, "runtime.") {
			places = append(places, fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(frame.File)), path.Base(frame.File), frame.Line))
		}
	}
	return strings.Join(places, ", ")
}
