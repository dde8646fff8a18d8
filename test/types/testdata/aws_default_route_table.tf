# not refreshed: route.destination_prefix_list_id route.instance_id route.ipv6_cidr_block route.nat_gateway_id route.network_interface_id route.transit_gateway_id route.vpc_endpoint_id route.vpc_peering_connection_id; a route has one destination and one target, so a second is not looked at

module "network" {
  source = "./shared/network"
}

resource "aws_default_route_table" "it" {
  default_route_table_id = module.network.vpc.default_route_table_id
  tags                   = { Name = "main" }

  route {
    cidr_block = "192.168.${var.step}.0/24"
    gateway_id = module.network.gateway_id
  }
}

output "import_id" {
  value = module.network.vpc.id
}
