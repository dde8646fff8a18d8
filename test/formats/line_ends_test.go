package formats

import (
	"strings"
	"testing"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
)

// heredocs has texts of several lines in each form in which they are stored. SCRIPT stands for one.
const heredocs = `
locals {
  script = SCRIPT
}

resource "terraform_data" "plain" {
  input            = { nested = [local.script] }
  triggers_replace = local.script
}

resource "aws_ecs_task_definition" "json" {
  family                = "json"
  container_definitions = jsonencode([{ name = "a", image = "a:1", memory = 64, command = ["sh", "-c", local.script] }])
}

data "aws_ami" "any" {
  most_recent = true
  owners      = ["amazon"]
}

resource "aws_launch_template" "base64" {
  name      = "base64"
  user_data = base64encode(local.script)
}

resource "aws_launch_template" "gzip" {
  name      = "gzip"
  user_data = base64gzip(local.script)
}

resource "aws_launch_configuration" "digest" {
  name          = "digest"
  image_id      = data.aws_ami.any.id
  instance_type = "t3.micro"
  user_data     = local.script
}

output "script" {
  value = local.script
}
`

func withScript(expression string) string { return strings.Replace(heredocs, "SCRIPT", expression, 1) }

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

var withHeredoc = withScript("<<EOT\n#!/bin/sh\necho <one>\nEOT")

func inSandbox(t *testing.T) drive.Tool {
	return drive.Berth(t, t.TempDir(), sandboxtest.Start(t, sandbox.Options{}).URL)
}

func TestLineEndsAloneChangeNothing(t *testing.T) {
	// The first is what the peers make of the heredoc in a CRLF file, and the second what berth does.
	for name, stored := range map[string]string{"CRLF": withScript(`"#!/bin/sh\r\necho <one>\r\n"`), "LF": crlf(withHeredoc)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			berth := inSandbox(t)
			berth.Write("main.tf", stored)
			berth.Apply()
			berth.Write("lf.sh", "#!/bin/sh\necho <one>\n")
			berth.Write("crlf.sh", crlf(berth.Read("lf.sh")))
			for _, checkout := range []string{withHeredoc, crlf(withHeredoc), withScript(`file("lf.sh")`), withScript(`file("crlf.sh")`)} {
				berth.Write("main.tf", checkout)
				berth.Quiet()
			}
			berth.Write("main.tf", strings.Replace(withHeredoc, "one", "two", 1))
			berth.Says(0, "plan", "3 to add, 2 to change, 3 to destroy")
		})
	}
}

func TestAHeredocThatAPeerAppliedFromACRLFFileIsQuiet(t *testing.T) {
	t.Parallel()
	berth := inSandbox(t)
	tofu := drive.Peer(t, "tofu", berth.Dir, berth.Endpoint)
	berth.Write("main.tf", crlf("resource \"terraform_data\" \"it\" {\n  triggers_replace = <<-EOT\n    one\n    two\n  EOT\n}\n"))
	tofu.Apply()
	berth.Quiet()
	berth.Apply()
	tofu.Quiet()
}

func TestLineEndsThatAreSpelledOutCount(t *testing.T) {
	t.Parallel()
	berth := inSandbox(t)
	berth.Write("crlf.txt", "a\r\nb")
	for _, input := range []string{`"a\r\nb"`, `"a\nb"`, `"a\r\nb"`, `replace(file("crlf.txt"), "\r\n", "\n")`} {
		berth.Write("main.tf", `resource "terraform_data" "it" { triggers_replace = `+input+" }")
		berth.Says(0, "apply -auto-approve", "1 added")
	}
}
