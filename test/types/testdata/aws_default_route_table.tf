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
