# not refreshed: transit_gateway_id vpc_endpoint_id vpc_peering_connection_id; a route has one destination and one target, so a second is not looked at

module "network" {
  source = "./shared/network"
}

resource "aws_nat_gateway" "private" {
  connectivity_type = "private"
  subnet_id         = module.network.subnet_ids[0]
}

resource "aws_route" "it" {
  route_table_id         = module.network.vpc.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = var.step == 1 ? module.network.gateway_id : null
  nat_gateway_id         = var.step == 2 ? aws_nat_gateway.private.id : null
}

output "import_id" {
  value = "${aws_route.it.route_table_id}_0.0.0.0/0"
}
