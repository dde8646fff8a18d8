// Package tools drives berth through other people's tools.
package tools

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"berth/internal/sandbox"
	"berth/test/drive"
	"berth/test/peers"
)

func hello(t *testing.T) drive.Tool {
	server := sandbox.New(sandbox.Options{})
	endpoint, err := server.Listen("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return drive.Berth(t, drive.Copy(t, "examples", "hello"), endpoint)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// terraform-exec parses what it gets with terraform-json.
func TestTerraformExec(t *testing.T) {
	berth, ctx := hello(t), t.Context()
	tf := must(tfexec.NewTerraform(berth.Dir, berth.Binary))(t)
	env := map[string]string{"HOME": berth.Dir}
	for _, entry := range peers.Env(berth.Endpoint) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	must(0, tf.SetEnv(env))(t)
	must(0, tf.Init(ctx))(t)
	if result := must(tf.Validate(ctx))(t); !result.Valid {
		t.Fatal(result.Diagnostics)
	}
	if !must(tf.Plan(ctx, tfexec.Out("saved"), tfexec.Var("image=nginx:2")))(t) {
		t.Fatal("the first plan has no changes")
	}
	plan := must(tf.ShowPlanFile(ctx, "saved"))(t)
	blocks := plan.Config.RootModule.Resources
	service := blocks[slices.IndexFunc(blocks, func(block *tfjson.ConfigResource) bool { return block.Type == "aws_ecs_service" })]
	if len(plan.ResourceChanges) != 3 || !plan.ResourceChanges[0].Change.Actions.Create() || service.Expressions["cluster"].References[1] != "aws_ecs_cluster.main" {
		t.Errorf("the plan was read as %+v", plan)
	}
	must(0, tf.Apply(ctx, tfexec.DirOrPlan("saved")))(t)
	if output := must(tf.Output(ctx))(t)["task_definition"]; !strings.Contains(string(output.Value), "hello-web:1") {
		t.Errorf("the output is %s", output.Value)
	}
	isData := func(resource *tfjson.StateResource) bool { return resource.Mode == tfjson.DataResourceMode }
	resources := slices.DeleteFunc(must(tf.Show(ctx))(t).Values.RootModule.Resources, isData)
	if len(resources) != 3 || resources[0].AttributeValues["name"] != "hello" {
		t.Errorf("the state was read as %+v", resources)
	}
	if must(tf.Plan(ctx, tfexec.Var("image=nginx:2")))(t) {
		t.Error("the second plan has changes")
	}
	must(0, tf.Destroy(ctx))(t)
	if left := must(tf.Show(ctx))(t); left.Values != nil {
		t.Errorf("%+v is left", left.Values)
	}
}

func TestTerragrunt(t *testing.T) {
	peers.Need(t)
	terragrunt := hello(t).With("TG_NON_INTERACTIVE=true", "TG_NO_COLOR=true", "TMPDIR="+os.TempDir())
	terragrunt.Write("terragrunt.hcl", `terraform_binary = "`+terragrunt.Binary+`"
inputs = { image = "nginx:from-inputs" }
`)
	terragrunt.Binary = peers.Bin("terragrunt")
	terragrunt.Run("init")
	if result := terragrunt.Try("plan", "-detailed-exitcode"); result.Code != 2 || !strings.Contains(result.Stdout+result.Stderr, "nginx:from-inputs") {
		t.Fatal(result)
	}
	terragrunt.Apply()
	if output := terragrunt.Run("output", "-raw", "task_definition"); !strings.HasSuffix(output, "hello-web:1") {
		t.Errorf("the output is %q", output)
	}
	terragrunt.Quiet()
	if result := terragrunt.Try("destroy", "-auto-approve"); result.Code != 0 || !strings.Contains(result.Stdout+result.Stderr, "3 destroyed") {
		t.Error(result)
	}
}
