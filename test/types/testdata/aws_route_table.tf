module "network" {
  source = "./shared/network"
}

resource "aws_route_table" "it" {
  vpc_id = module.network.vpc.id
  tags   = { Name = "public" }

  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = module.network.gateway_id
  }

  route {
    cidr_block = "192.168.${var.step}.0/24"
    gateway_id = module.network.gateway_id
  }
}

output "import_id" {
  value = aws_route_table.it.id
}
