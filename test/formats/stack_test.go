package formats

import (
	"maps"
	"strings"
	"testing"

	"berth/test/drive"
)

// The folder v1-stack holds the Fargate example as the first release left it, after its service had scaled from 2 tasks to 5.
// Its plan, and the runs in killed and unsettled, were all made with the variables in grown.
var grown = []string{"-sandbox", "-var=image=shop:2", "-var=grown=true"}

const (
	sandboxState   = ".berth/terraform.tfstate"
	sandboxJournal = ".berth/.terraform.tfstate.journal"
	sandboxAccount = ".berth/sandbox/account.json"
)

// stack lays out the stack, with some of its files taken from a later moment.
func stack(t *testing.T, later map[string]string) drive.Tool {
	fixtures := map[string]string{"main.tf": "main.tf", "plan": "plan", sandboxState: "state.json", sandboxAccount: "account.json"}
	maps.Copy(fixtures, later)
	paths := map[string]string{}
	for path, fixture := range fixtures {
		paths[fixture] = path
	}
	return checkOut(t, "v1-stack", paths)
}

func TestAnAutoscaledStackOpensWhole(t *testing.T) {
	t.Parallel()
	berth := stack(t, nil)
	if pulled := berth.Run("state", "pull", "-sandbox"); pulled != berth.Read(sandboxState) {
		t.Errorf("the state reads back as:\n%s", pulled)
	}
	berth.Quiet("-sandbox")

	// Only the state's berth field tells that 2 tasks were configured, and so that 3 is an edit and 2 is none.
	berth.Write("main.tf", strings.Replace(berth.Read("main.tf"), "desired_count   = 2", "desired_count   = 3", 1))
	berth.Says(0, "plan -sandbox", "desired_count = 5 -> 3")
}

func TestASavedReleaseStillApplies(t *testing.T) {
	t.Parallel()
	berth := stack(t, nil)
	berth.Says(0, "show plan", "aws_ecs_task_definition.web must be replaced", "aws_ecs_service.worker[0] will be created")
	berth.Says(0, "apply plan", "3 added, 1 changed, 1 destroyed")
	berth.Says(0, "state show -sandbox aws_ecs_service.web", "desired_count = 5", "task-definition/shop:2")
	berth.Quiet(grown...)
}

// The run was killed after the release, with an address allocated but not on record, and a service not yet created.
func TestTheJournalOfAKilledReleaseIsTakenOver(t *testing.T) {
	t.Parallel()
	berth := stack(t, map[string]string{sandboxJournal: "killed/journal", sandboxAccount: "killed/account.json"})
	berth.Says(0, "apply -auto-approve "+strings.Join(grown, " "),
		"aws_ecs_service.web: changed", "aws_ecs_task_definition.web: changed", "aws_eip.spare[0]: created", "1 added, 1 changed, 0 destroyed")
	berth.Quiet(grown...)
}

// The run stored its state, and kept its journal because it could not look for the address that it had allocated.
func TestAJournalThatOutlivedItsRunIsTakenOver(t *testing.T) {
	t.Parallel()
	berth := stack(t, map[string]string{
		sandboxJournal: "unsettled/journal", sandboxState: "unsettled/state.json", sandboxAccount: "unsettled/account.json",
	})
	berth.Says(0, "apply -auto-approve "+strings.Join(grown, " "), "aws_eip.spare[0]: created", "0 added, 1 changed, 0 destroyed")
	berth.Quiet(grown...)
}

// The folder v1-file holds a plan with no changes, whose task definition has been deregistered since.
// That release kept no digests of files, so only the values can tell of an edit.
func TestASavedPlanRevivesOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	berth := checkOut(t, "v1-file", map[string]string{
		"main.tf": "main.tf", "c.json": "c.json", "plan": "plan", "state.json": sandboxState, "account.json": sandboxAccount,
	})
	reviewed := berth.Read("c.json")
	berth.Write("c.json", strings.Replace(reviewed, "a:1", "a:unreviewed", 1))
	berth.Says(1, "apply plan", "Saved plan is stale")
	berth.Write("c.json", reviewed)
	berth.Says(0, "apply plan", "1 added")
	berth.Quiet("-sandbox")
}
