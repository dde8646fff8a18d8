// Package formats holds what each released format stored, which every later berth must open whole.
// A fixture is never rewritten: a new format gets a new folder beside it.
package formats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"berth/test/drive"
	"berth/test/peers"
)

// checkOut lays out a fixture as a working directory.
func checkOut(t *testing.T, folder string, files map[string]string) drive.Tool {
	berth := drive.Berth(t, t.TempDir(), peers.Nowhere)
	for fixture, path := range files {
		data, err := os.ReadFile(filepath.Join("testdata", folder, fixture))
		if err != nil {
			t.Fatal(err)
		}
		berth.Write(path, string(data))
	}
	return berth
}

func applied(t *testing.T) drive.Tool {
	return checkOut(t, "v1", map[string]string{"main.tf": "main.tf", "state.json": sandboxState, "account.json": sandboxAccount, "plan": "plan"})
}

func TestStateAndSandboxOpenWhole(t *testing.T) {
	berth := applied(t)
	berth.Quiet("-sandbox")
	if pulled := berth.Run("state", "pull", "-sandbox"); pulled != berth.Read(".berth/terraform.tfstate") {
		t.Errorf("the state reads back as:\n%s", pulled)
	}
}

func TestASavedPlanStillApplies(t *testing.T) {
	berth := applied(t)
	if output := berth.Run("apply", "plan"); !strings.Contains(output, "1 added, 1 changed, 1 destroyed") {
		t.Error(output)
	}
	berth.Quiet("-sandbox", "-var=image=app:2")
}

func TestAJournalIsTakenOverEvenWithATornTail(t *testing.T) {
	berth := checkOut(t, "v1", map[string]string{"journal": ".terraform.tfstate.journal"})
	berth.Write(".terraform.tfstate.journal", berth.Read(".terraform.tfstate.journal")+`0badc0de {"edits":[{"at":"terraform_`)
	berth.Write("main.tf", `resource "terraform_data" "done" { input = "kept" }`)
	result := berth.Try("plan")
	if !strings.Contains(result.Stdout, "terraform_data.done: created\n") || !strings.Contains(result.Stdout, "0 to add, 0 to change, 1 to destroy") {
		t.Error(result)
	}
}

func TestAJournalThatIsDamagedWithinIsRefused(t *testing.T) {
	berth := checkOut(t, "v1", map[string]string{"journal": ".terraform.tfstate.journal", "main.tf": "main.tf"})
	berth.Write(".terraform.tfstate.journal", strings.Replace(berth.Read(".terraform.tfstate.journal"), "kept", "lost", 1))
	if result := berth.Try("plan"); result.Code != 1 || !strings.Contains(result.Stderr, "is damaged") {
		t.Error(result)
	}
}
