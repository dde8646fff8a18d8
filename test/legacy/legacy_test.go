// Package legacy holds berth to Terraform 0.11.14. Each folder of testdata has many cases in a few outputs,
// so that the whole suite starts few processes.
package legacy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth/test/drive"
	"berth/test/peers"
)

// outputs reads the root's outputs from a state of format 3 or 4.
func outputs(t *testing.T, tool drive.Tool) map[string]any {
	t.Helper()
	type section struct {
		Path    []string
		Outputs map[string]struct{ Value any }
	}
	var stored struct {
		section
		Modules []section
	}
	if err := json.Unmarshal([]byte(tool.Read("terraform.tfstate")), &stored); err != nil {
		t.Fatal(err)
	}
	values := map[string]any{}
	for _, module := range append(stored.Modules, stored.section) {
		for name, output := range module.Outputs {
			if len(module.Path) <= 1 {
				values[name] = output.Value
			}
		}
	}
	if len(values) == 0 {
		t.Fatalf("the state in %s has no outputs", tool.Dir)
	}
	return values
}

// applyShared makes the state that a case reads as a remote one, if it has one.
func applyShared(tool drive.Tool) {
	tool.Dir = filepath.Join(tool.Dir, "shared")
	if _, err := os.Stat(tool.Dir); err == nil {
		tool.Run("apply", "-auto-approve")
	}
}

func TestOutputsAgreeWithTerraform011(t *testing.T) {
	for _, name := range []string{"expressions", "structure", "json", "digits"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			oracle := drive.Peer(t, "terraform-0.11", drive.Copy(t, "test/legacy/testdata", name), peers.Nowhere)
			applyShared(oracle)
			oracle.Run("init", "-get-plugins=false")
			oracle.Run("apply", "-auto-approve")
			agree := func(stage string, tool drive.Tool) {
				t.Helper()
				if difference := cmp.Diff(outputs(t, oracle), outputs(t, tool)); difference != "" {
					t.Errorf("%s (-0.11 +got):\n%s", stage, difference)
				}
			}

			berth := drive.Berth(t, drive.Copy(t, "test/legacy/testdata", name), peers.Nowhere)
			applyShared(berth)
			berth.Run("plan", "-out", drive.PlanFile)
			berth.Run("apply", drive.PlanFile)
			agree("berth, as written", berth)

			berth.Run("upgrade", "-write")
			if plan := berth.Try("plan", "-detailed-exitcode"); plan.Code != 0 || strings.Contains(plan.Stderr, "Terraform 0.11") {
				t.Errorf("the upgraded configuration should be modern and plan no change:\n%s", plan)
			}

			if err := os.Remove(filepath.Join(berth.Dir, "terraform.tfstate")); err != nil {
				t.Fatal(err)
			}
			tofu := drive.Peer(t, "tofu", berth.Dir, peers.Nowhere)
			tofu.Run("init")
			tofu.Apply()
			agree("OpenTofu, after the upgrade", tofu)
			tofu.Run("fmt", "-check", "-recursive")
		})
	}
}
