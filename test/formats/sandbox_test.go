package formats

import "testing"

// The folder sandbox-journal-1 holds the stack of v1-stack in an account with a chosen id, whose sandbox was killed after the apply.
// Every object is in the journal alone.
func TestTheJournalOfAKilledSandboxOpensWhole(t *testing.T) {
	t.Parallel()
	berth := checkOut(t, "sandbox-journal-1", map[string]string{
		"../v1-stack/main.tf": "main.tf", "state.json": sandboxState, "account.json": sandboxAccount, "account.journal": ".berth/sandbox/account.journal",
	})
	berth.Quiet(grown...)
	berth.Says(0, "apply -sandbox -auto-approve -var=image=shop:3 -var=grown=true", "1 added, 2 changed, 1 destroyed")
	berth.Says(0, "state show -sandbox aws_ecs_service.web", ":000011112222:task-definition/shop:2")
}
