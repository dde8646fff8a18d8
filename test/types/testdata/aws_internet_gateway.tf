resource "aws_vpc" "main" {
  count = 2

  cidr_block = "10.3${count.index}.0.0/16"
}

resource "aws_internet_gateway" "it" {
  vpc_id = aws_vpc.main[var.step - 1].id
  tags   = { "Step${var.step}" = "yes" }
}

output "import_id" {
  value = aws_internet_gateway.it.id
}
