# step 2: replace

module "network" {
  source = "./shared/network"
}

resource "aws_route_table" "main" {
  count = 2

  vpc_id = module.network.vpc.id
}

resource "aws_route_table_association" "it" {
  subnet_id      = module.network.subnet_ids[var.step]
  route_table_id = aws_route_table.main[0].id
}

# This one is updated in place, which gives it a new id.
resource "aws_route_table_association" "moving" {
  subnet_id      = module.network.subnet_ids[0]
  route_table_id = aws_route_table.main[var.step - 1].id
}

output "import_id" {
  value = "${aws_route_table_association.it.subnet_id}/${aws_route_table_association.it.route_table_id}"
}
