# step 2: replace
# no import: AWS does not record which table was the main one before

resource "aws_vpc" "main" {
  count = 3

  cidr_block = "10.3${count.index}.0.0/16"
}

resource "aws_route_table" "main" {
  count = 4

  vpc_id = aws_vpc.main[min(count.index, 2)].id
}

resource "aws_main_route_table_association" "it" {
  vpc_id         = aws_vpc.main[var.step - 1].id
  route_table_id = aws_route_table.main[var.step - 1].id
}

# This one is updated in place, which gives it a new id.
resource "aws_main_route_table_association" "moving" {
  vpc_id         = aws_vpc.main[2].id
  route_table_id = aws_route_table.main[var.step + 1].id
}
