# not refreshed: cidr_ipv6 referenced_security_group_id from_port to_port; a rule has one peer, and this protocol has no ports

resource "aws_security_group" "main" {
  name = "egress"
}

resource "aws_vpc_security_group_egress_rule" "it" {
  security_group_id = aws_security_group.main.id
  ip_protocol       = "-1"
  cidr_ipv4         = "10.${var.step}.0.0/16"
}

output "import_id" {
  value = aws_vpc_security_group_egress_rule.it.id
}
