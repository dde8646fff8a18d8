resource "aws_vpc" "main" {
  cidr_block = "10.30.0.0/16"
}

resource "aws_default_security_group" "it" {
  vpc_id = aws_vpc.main.id
  egress = []
  tags   = { Name = "default" }

  ingress {
    protocol  = "tcp"
    from_port = 8000 + var.step
    to_port   = 8080
    self      = true
  }
}

output "import_id" {
  value = aws_default_security_group.it.id
}
