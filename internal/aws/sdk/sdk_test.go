package sdk

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"berth/test/drive"
)

// If a client reaches an interface, the binary doubles and nothing else fails.
func TestTheBinaryHoldsOnlyTheOperationsThatAreCalled(t *testing.T) {
	path, err := drive.Build()
	if err != nil {
		t.Fatal(err)
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	listed, err := exec.Command("go", "list", "-deps", "-f", "{{.ImportPath}} {{.Dir}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	generated, err := os.ReadFile("clients_gen.go")
	if err != nil {
		t.Fatal(err)
	}
	text, services := string(binary), 0
	for line := range strings.Lines(string(listed)) {
		service, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		operations, _ := filepath.Glob(filepath.Join(dir, "api_op_*.go")) // The pattern is valid.
		if len(operations) == 0 || !strings.Contains(string(generated), `"`+service+`"`) {
			continue
		}
		services++
		var linked []string // The runtime's table of function names has each operation's method, ended by a zero byte.
		for _, rest := range strings.Split(text, service+".(*Client).")[1:] {
			name, _, _ := strings.Cut(rest, "\x00")
			if slices.Contains(operations, filepath.Join(dir, "api_op_"+name+".go")) && !slices.Contains(linked, name) {
				linked = append(linked, name)
			}
		}
		if len(linked) == 0 || len(linked) == len(operations) {
			t.Errorf("the binary holds %d of the %d operations of %s", len(linked), len(operations), service)
		}
	}
	if services == 0 {
		t.Error("no service was found")
	}
}
