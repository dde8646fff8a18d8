package drive

import (
	"slices"
	"strings"
)

// Says runs a command, and checks its exit code and what it prints, however that is wrapped.
func (tool Tool) Says(code int, command string, fragments ...string) string {
	tool.T.Helper()
	result := tool.Try(strings.Fields(command)...)
	text := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	if result.Code != code || slices.ContainsFunc(fragments, func(fragment string) bool { return !strings.Contains(text, fragment) }) {
		tool.T.Fatalf("%s: want exit %d and %q, got %s", command, code, fragments, result)
	}
	return text
}
