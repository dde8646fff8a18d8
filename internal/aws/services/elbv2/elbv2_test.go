package elbv2_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
)

// stack is a configuration that berth applies to a sandbox, beside a listener and two target groups.
type stack struct {
	drive.Tool
	server *sandboxtest.Sandbox
}

const base = `
data "aws_vpc" "default" { default = true }
data "aws_subnets" "all" {}
resource "aws_lb" "main" {
  name    = "main"
  subnets = data.aws_subnets.all.ids
}
resource "aws_lb_target_group" "main" {
  count    = 2
  name     = "main-${count.index}"
  vpc_id   = data.aws_vpc.default.id
  protocol = "HTTP"
  port     = 80
}
resource "aws_lb_listener" "main" {
  load_balancer_arn = aws_lb.main.arn
  port              = 80
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.main[0].arn
  }
}
`

func start(t *testing.T, source string) stack {
	t.Parallel()
	server := sandboxtest.Start(t, sandbox.Options{})
	s := stack{drive.Berth(t, t.TempDir(), server.URL), server}
	s.Write("base.tf", base)
	s.Write("main.tf", source)
	return s
}

// says runs a command, and checks its exit code and what it prints, however that is wrapped.
func (s stack) says(code int, command string, fragments ...string) string {
	s.T.Helper()
	result := s.Try(strings.Fields(command)...)
	text := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	if result.Code != code || slices.ContainsFunc(fragments, func(fragment string) bool { return !strings.Contains(text, fragment) }) {
		s.T.Fatalf("%s: want exit %d and %q, got %s", command, code, fragments, result)
	}
	return text
}

func (s stack) calls(operation string) (n int) {
	for _, call := range s.server.Calls() {
		if call.Operation == operation {
			n++
		}
	}
	return n
}

func rule(settings, condition, action string) string {
	return fmt.Sprintf("resource \"aws_lb_listener_rule\" \"web\" {\n listener_arn = aws_lb_listener.main.arn\n%s\ncondition "+
		"{\n%s\n}\naction {\n type = \"forward\"\n%s\n}\n}\n", settings, condition, action)
}

const (
	anyPath = `path_pattern { values = ["/*"] }`
	byARN   = "target_group_arn = aws_lb_target_group.main[1].arn"
	byBlock = "forward {\n target_group { arn = aws_lb_target_group.main[1].arn }\n}"
)

func TestAGroupInUseNamesItsRuleAtOnce(t *testing.T) {
	s := start(t, rule("priority = 7", anyPath, byARN))
	s.Apply()
	s.Run("state", "rm", "aws_lb_listener_rule.web", "aws_lb_listener.main")
	s.says(1, "destroy -auto-approve -target=aws_lb_target_group.main[1]", "the rule with priority 7 of the listener on port 80 of app/main/")
	if n := s.calls("DeleteTargetGroup"); n != 1 {
		t.Errorf("berth tried %d times", n)
	}
}

// AWS answers an equal create with the object that it has. Here that appears between plan and apply.
func TestAnEqualObjectIsNotTakenOver(t *testing.T) {
	s := start(t, "")
	s.Plan()
	other := drive.Berth(t, t.TempDir(), s.Endpoint)
	other.Write("base.tf", base)
	other.Apply()
	s.says(1, "apply "+drive.PlanFile, ":loadbalancer/app/main/", ":targetgroup/main-1/", "exists already")
	if n := s.calls("CreateLoadBalancer") + s.calls("CreateTargetGroup"); n != 3 {
		t.Errorf("three objects took %d creates", n)
	}
}

func TestAnImportedForwardFitsBothSpellings(t *testing.T) {
	output := `output "rule" { value = aws_lb_listener_rule.web.arn }`
	s := start(t, rule("", anyPath, byARN)+output)
	s.Apply()
	arn := s.Run("output", "-raw", "rule")
	s.Run("state", "rm", "aws_lb_listener_rule.web")
	s.Run("import", "aws_lb_listener_rule.web", arn)
	s.Quiet()
	s.Write("main.tf", rule("", anyPath, byBlock)+output)
	s.Quiet()

	// State has both spellings, and the one that is not configured must not outlive an edit.
	s.Write("main.tf", rule("", anyPath, strings.Replace(byARN, "[1]", "[0]", 1))+output)
	s.says(0, "apply -auto-approve", "1 changed")
	s.Quiet()
}

func TestRulesWithoutPriorityTakeTurns(t *testing.T) {
	s := start(t, rule("count = 25", anyPath, byARN)+`output "last" { value = max(aws_lb_listener_rule.web[*].priority...) }`)
	s.says(0, "apply -auto-approve", "last = 25")
	if n := s.calls("CreateRule"); n != 25 {
		t.Errorf("25 rules took %d calls", n)
	}
}

func TestFlatConditions(t *testing.T) {
	s := start(t, rule("count = 2", "field = \"path-pattern\"\nvalues = [\"/${aws_lb.main.arn_suffix}\"]", byARN))
	if text := s.says(0, "apply -auto-approve"); strings.Count(text, "Write a host_header or path_pattern block") != 1 {
		t.Errorf("want one warning in:\n%s", text)
	}
	s.Write("main.tf", rule("count = 2", `path_pattern { values = ["/${aws_lb.main.arn_suffix}"] }`, byARN))
	s.Quiet()
	s.Write("main.tf", rule("", "field = \"cookie\"\nvalues = [\"x\"]", byARN))
	s.says(1, "validate", "field must be host-header or path-pattern")
}

func TestAListenerChangesProtocolBothWays(t *testing.T) {
	source := `
resource "aws_lb_listener" "web" {
  load_balancer_arn = aws_lb.main.arn
  port              = 8443
  protocol          = %q
  certificate_arn   = %q
  default_action {
    type = "redirect"
    redirect {
      host        = "example.com"
      query       = ""
      status_code = "HTTP_301"
    }
  }
}
output "policy" { value = aws_lb_listener.web.ssl_policy }`
	const certificate = "arn:aws:acm:us-west-2:123456789012:certificate/1"
	s := start(t, "")
	for _, step := range [][3]string{{"http", "", ""}, {"HTTPS", certificate, "ELBSecurityPolicy-2016-08"}, {"HTTP", "", ""}} {
		s.Write("main.tf", fmt.Sprintf(source, step[0], step[1]))
		s.says(0, "apply -auto-approve", "0 destroyed", fmt.Sprintf("policy = %q", step[2]))
		s.Quiet()
	}
}

func TestSettingsThatATypeLacksAreNamedAndStayQuiet(t *testing.T) {
	s := start(t, `
resource "aws_lb" "network" {
  load_balancer_type = "network"
  subnets            = data.aws_subnets.all.ids
  idle_timeout       = 120
}
resource "aws_lb_target_group" "tcp" {
  vpc_id   = data.aws_vpc.default.id
  protocol = "TCP"
  port     = 22
  stickiness {
    type    = "lb_cookie"
    enabled = false
  }
}
resource "aws_lb_target_group" "lambda" {
  target_type = "lambda"
  port        = 80
  health_check {
    path     = "/"
    interval = 40
  }
}`)
	s.says(0, "apply -auto-approve", `AWS has no idle_timeout for a load balancer of the type "network"`, "A target group for Lambda has no port")
	s.Quiet()
}
