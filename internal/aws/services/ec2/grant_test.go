package ec2_test

import (
	"fmt"
	"regexp"
	"testing"

	"berth/internal/sandbox"
)

const rulesWithAPeer = `
resource "aws_security_group" "peer" { vpc_id = aws_vpc.main.id }
locals { peer = "%s${aws_security_group.peer.id}" }
resource "aws_security_group_rule" "old" {
  security_group_id        = aws_security_group.main.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 80
  to_port                  = 80
  source_security_group_id = local.peer
}
resource "aws_vpc_security_group_ingress_rule" "new" {
  security_group_id            = aws_security_group.main.id
  ip_protocol                  = "tcp"
  from_port                    = 81
  to_port                      = 81
  referenced_security_group_id = local.peer
}
resource "aws_security_group" "inline" {
  vpc_id = aws_vpc.main.id
  ingress {
    protocol        = "tcp"
    from_port       = 82
    to_port         = 82
    security_groups = [local.peer]
    description     = %q
  }
}`

func (s stack) inject(faults ...string) {
	var all []sandbox.Fault
	for _, text := range faults {
		all = append(all, must(sandbox.ParseFault(text)))
	}
	s.server.Inject(all, 1)
}

func TestAnotherAccountsGroupIsKnownByItsID(t *testing.T) {
	s := start(t, sandbox.Options{}, fmt.Sprintf(rulesWithAPeer, "", ""))
	peerOwner := regexp.MustCompile(`<userId>\d+</userId>`)
	s.Endpoint = s.server.Rewritten(t, func(answer string) string {
		return peerOwner.ReplaceAllString(answer, "<userId>999999999999</userId>")
	})
	s.Apply()
	s.Quiet()
	s.Write("main.tf", fmt.Sprintf(rulesWithAPeer, "999999999999/", ""))
	s.Quiet()
	s.says(0, "destroy -auto-approve", "8 destroyed")
}

func TestRulesNeedNoCallThatTheOfficialProviderDoesWithout(t *testing.T) {
	s := start(t, sandbox.Options{}, fmt.Sprintf(rulesWithAPeer, "", "before"))
	s.Apply()
	s.inject("ec2:UpdateSecurityGroupRuleDescriptions*,error=UnauthorizedOperation")
	s.Write("main.tf", fmt.Sprintf(rulesWithAPeer, "", "after"))
	s.says(0, "apply -auto-approve", "1 changed")
	s.Quiet()

	s.inject("ec2:DescribeSecurityGroupRules,error=UnsupportedOperation")
	s.Quiet("-target=aws_security_group_rule.old")
}
