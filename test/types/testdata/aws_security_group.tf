# not refreshed: egress.from_port egress.to_port; this protocol has no ports

resource "aws_vpc" "main" {
  cidr_block = "10.30.0.0/16"
}

resource "aws_security_group" "peer" {
  name_prefix = "peer-"
  vpc_id      = aws_vpc.main.id
}

resource "aws_security_group" "it" {
  name   = "web"
  vpc_id = aws_vpc.main.id
  tags   = { "Step${var.step}" = "yes" }

  # AWS reports these two as one.
  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = ["10.9.0.0/16", "10.${var.step}.0.0/16"]
  }

  ingress {
    protocol        = "tcp"
    from_port       = 443
    to_port         = 443
    security_groups = [aws_security_group.peer.id]
    self            = true
  }

  ingress {
    description = "Ping, step ${var.step}"
    protocol    = "icmp"
    from_port   = 8
    to_port     = -1
    cidr_blocks = ["10.0.0.0/8"]
  }

  egress {
    protocol         = "-1"
    from_port        = 0
    to_port          = 0
    cidr_blocks      = ["0.0.0.0/0"]
    ipv6_cidr_blocks = ["::/0"]
  }
}

data "aws_security_group" "web" {
  name   = aws_security_group.it.name
  vpc_id = aws_security_group.it.vpc_id

  lifecycle {
    postcondition {
      condition     = self.arn == aws_security_group.it.arn && self.description == "Managed by Terraform"
      error_message = "The lookup gave ${jsonencode(self)}."
    }
  }
}

output "import_id" {
  value = aws_security_group.it.id
}
