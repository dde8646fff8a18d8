resource "aws_security_group" "main" {
  count = 2

  name = "rules-${count.index}"
}

resource "aws_security_group_rule" "it" {
  security_group_id = aws_security_group.main[0].id
  type              = "ingress"
  description       = "Step ${var.step}"
  protocol          = "tcp"
  from_port         = 80
  to_port           = 81
  cidr_blocks       = ["10.2.0.0/16", "10.1.0.0/16"]
}

resource "aws_security_group_rule" "peer" {
  security_group_id        = aws_security_group.main[0].id
  type                     = "ingress"
  protocol                 = "udp"
  from_port                = 52 + var.step
  to_port                  = 54
  source_security_group_id = aws_security_group.main[1].id
}

resource "aws_security_group_rule" "self" {
  security_group_id = aws_security_group.main[1].id
  type              = "egress"
  protocol          = "all"
  from_port         = 0
  to_port           = 65535
  self              = true
}

output "import_id" {
  value = "${aws_security_group.main[0].id}_ingress_tcp_80_81_10.1.0.0/16_10.2.0.0/16"
}
