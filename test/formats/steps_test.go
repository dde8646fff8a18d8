package formats

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"berth/internal/engine/plan"
	"berth/test/drive"
)

// The folder v1-steps holds a plan of format 1, whose steps are only put, del and join.
func stepsOfEveryKind(t *testing.T) drive.Tool {
	return checkOut(t, "v1-steps", map[string]string{"main.tf": "main.tf", "plan": "plan", "state.json": sandboxState, "account.json": sandboxAccount})
}

// orderOf lists all that a saved plan says about its order.
func orderOf(t *testing.T, file string) (lines []string) {
	saved, err := plan.Decode([]byte(file))
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range saved.Steps {
		if c := saved.Changes[step.Change]; step.Kind != plan.StepBarrier {
			lines = append(lines, fmt.Sprint(step.Kind, " ", c.Addr))
		}
	}
	for _, c := range saved.Changes {
		for flag, set := range map[string]bool{"created first": c.CreateFirst, "deleted late": c.DeleteLate, "finished later": c.FinishLater} {
			if set {
				lines = append(lines, fmt.Sprint(c.Addr, " is ", flag))
			}
		}
		for _, wait := range c.Waits {
			lines = append(lines, fmt.Sprintf("%s of %s waits for %s of %s", wait.Own, c.Addr, wait.Theirs, wait.For))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestStepsOfFormat1GetTheKindsOfANewPlan(t *testing.T) {
	t.Parallel()
	berth := stepsOfEveryKind(t)
	berth.Run("plan", "-sandbox", "-var=next=true", "-out=new")
	want := []string{
		"aws_ecs_cluster_capacity_providers.main is finished later",
		"create aws_lb_target_group.web",
		"create terraform_data.created_first",
		"delete aws_lb_target_group.web",
		"delete terraform_data.created_first",
		"delete terraform_data.deleted_late[0]",
		"delete terraform_data.deleted_late[1]",
		"detach aws_lb_listener.http",
		"finish-update aws_ecs_cluster_capacity_providers.main",
		"removal of aws_ecs_cluster_capacity_providers.main waits for write of aws_ecs_service.app",
		"terraform_data.created_first is created first",
		"terraform_data.deleted_late[0] is deleted late",
		"terraform_data.deleted_late[1] is deleted late",
		"update aws_ecs_cluster_capacity_providers.main",
		"update aws_ecs_service.app",
		"update aws_lb_listener.http",
		"update terraform_data.user",
		"write of aws_ecs_service.app waits for write of aws_ecs_cluster_capacity_providers.main",
	}
	for _, file := range []string{"plan", "new"} {
		if got := orderOf(t, berth.Read(file)); !slices.Equal(got, want) {
			t.Errorf("%s has:\n%s", file, strings.Join(got, "\n"))
		}
	}
}

func TestASavedPlanWithADetachStillApplies(t *testing.T) {
	t.Parallel()
	berth := stepsOfEveryKind(t)
	berth.Says(0, "show -json plan", `until then","deleting":true,"across":true}`)
	berth.Says(0, "apply plan",
		"aws_lb_listener.http: letting go", "aws_ecs_cluster_capacity_providers.main: letting go", "2 added, 4 changed, 4 destroyed")
	berth.Quiet("-sandbox", "-var=next=true")
}
