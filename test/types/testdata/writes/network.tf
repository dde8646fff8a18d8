# one way: a VPC cannot go back to dedicated tenancy, nor a subnet to another IPv6 range

resource "aws_vpc" "main" {
  cidr_block                       = "10.0.0.0/16"
  instance_tenancy                 = var.step == 1 ? "dedicated" : "default"
  assign_generated_ipv6_cidr_block = true
}

resource "aws_subnet" "balanced" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  availability_zone = "us-west-2${["a", "b"][count.index]}"
  cidr_block        = "10.0.${count.index}.0/24"
  ipv6_cidr_block   = cidrsubnet(aws_vpc.main.ipv6_cidr_block, 8, count.index)
}

resource "aws_subnet" "renumbered" {
  vpc_id          = aws_vpc.main.id
  cidr_block      = "10.0.9.0/24"
  ipv6_cidr_block = cidrsubnet(aws_vpc.main.ipv6_cidr_block, 8, 10 + var.step)
}

resource "aws_security_group" "main" {
  name   = "main"
  vpc_id = aws_vpc.main.id
}

resource "aws_security_group_rule" "out" {
  security_group_id = aws_security_group.main.id
  type              = "egress"
  description       = "Step ${var.step}"
  protocol          = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_blocks       = ["10.0.0.0/8"]
}

resource "aws_lb" "main" {
  name            = "main"
  internal        = true
  subnets         = aws_subnet.balanced[*].id
  security_groups = [aws_security_group.main.id]
  ip_address_type = var.step == 1 ? "ipv4" : "dualstack"
}
