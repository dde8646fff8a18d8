# not refreshed: original_route_table_id; AWS does not keep it
# no import: AWS does not record which table was the main one before

resource "aws_vpc" "main" {
  cidr_block = "10.30.0.0/16"
}

resource "aws_route_table" "main" {
  count = 2

  vpc_id = aws_vpc.main.id
}

resource "aws_main_route_table_association" "it" {
  vpc_id         = aws_vpc.main.id
  route_table_id = aws_route_table.main[var.step - 1].id
}
