package ssm_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
)

func parameter(settings string) string {
	return "resource \"aws_ssm_parameter\" \"it\" {\nname = \"/web/token\"\n" + settings + "\n}\n"
}

func TestTheValueMovesBetweenItsThreeArguments(t *testing.T) {
	t.Parallel()
	server := sandboxtest.Start(t, sandbox.Options{})
	berth := drive.Berth(t, t.TempDir(), server.URL)
	const plain, secure = "type = \"String\"\n", "type = \"SecureString\"\n"
	for _, step := range []struct {
		settings, stored string
		inState          bool
	}{
		{plain + `insecure_value = "open-one"`, "open-one", true},
		{secure + `value = "hidden-two"`, "hidden-two", true},
		{secure + "value_wo = \"hidden-three\"\nvalue_wo_version = 1", "hidden-three", false},
		{secure + "value_wo = \"hidden-four\"\nvalue_wo_version = 1\ndescription = \"Not a new version\"", "hidden-three", false},
		{secure + "value_wo = \"hidden-four\"\nvalue_wo_version = 2", "hidden-four", false},
		{plain + "insecure_value = \"open-five\"\ntier = \"Intelligent-Tiering\"", "open-five", true},
	} {
		berth.Write("main.tf", parameter(step.settings))
		printed, state := berth.Apply(), berth.Read("terraform.tfstate")
		out, err := ssm.NewFromConfig(server.Config).GetParameter(t.Context(), &ssm.GetParameterInput{Name: new("/web/token"), WithDecryption: new(true)})
		if err != nil || *out.Parameter.Value != step.stored {
			t.Fatalf("with %s, AWS has %+v, %v", step.settings, out, err)
		}
		if strings.Contains(printed, "hidden-") || strings.Contains(state, step.stored) != step.inState || !step.inState && strings.Contains(state, "hidden-") {
			t.Fatalf("with %s, berth printed %s\nand stored %s", step.settings, printed, state)
		}
		berth.Quiet()
	}
}

func TestOnlyOverwriteTakesAParameterOver(t *testing.T) {
	t.Parallel()
	server := sandboxtest.Start(t, sandbox.Options{})
	if _, err := ssm.NewFromConfig(server.Config).PutParameter(t.Context(),
		&ssm.PutParameterInput{Name: new("/web/token"), Type: "String", Value: new("theirs")}); err != nil {
		t.Fatal(err)
	}
	berth := drive.Berth(t, t.TempDir(), server.URL)
	const settings = "type = \"String\"\nvalue = \"ours\"\ntags = { Team = \"web\" }\n"
	berth.Write("main.tf", parameter(settings))
	berth.Says(1, "apply -auto-approve", "exists")
	berth.Write("main.tf", parameter(settings+"overwrite = true"))
	berth.Apply()
	berth.Quiet()
}

func TestPublicImageParameters(t *testing.T) {
	t.Parallel()
	berth := drive.Berth(t, t.TempDir(), sandboxtest.Start(t, sandbox.Options{}).URL)
	berth.Write("main.tf", `
data "aws_ssm_parameter" "it" { name = "/aws/service/ecs/optimized-ami/amazon-linux-2023/arm64/recommended" }
data "aws_ami" "it" {
  owners = ["amazon"]
  filter {
    name   = "image-id"
    values = [jsondecode(data.aws_ssm_parameter.it.insecure_value).image_id]
  }
}
output "name" { value = data.aws_ami.it.name }`)
	berth.Says(0, "plan", "al2023-ami-ecs-hvm-2023.0.20250610-kernel-6.1-arm64")
	berth.Write("main.tf", `data "aws_ssm_parameter" "it" { name = "/web/absent" }`)
	berth.Says(1, "plan", "there is no parameter /web/absent in us-west-2")
}
