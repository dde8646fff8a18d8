# not refreshed: referenced_security_group_id; a rule has one peer, so a second is not looked at

resource "aws_security_group" "main" {
  count = 2

  name = "ingress-${count.index}"
}

resource "aws_vpc_security_group_ingress_rule" "it" {
  security_group_id = aws_security_group.main[0].id
  description       = "Step ${var.step}"
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 80 + var.step
  cidr_ipv4         = "10.${var.step}.0.0/16"
  tags              = { "Step${var.step}" = "yes" }
}

# Another kind of peer replaces the rule.
resource "aws_vpc_security_group_ingress_rule" "peer" {
  security_group_id            = aws_security_group.main[0].id
  ip_protocol                  = "udp"
  from_port                    = 53
  to_port                      = 53
  referenced_security_group_id = var.step == 1 ? aws_security_group.main[1].id : null
  cidr_ipv6                    = var.step == 2 ? "2001:db8::/64" : null
}

output "import_id" {
  value = aws_vpc_security_group_ingress_rule.it.id
}
