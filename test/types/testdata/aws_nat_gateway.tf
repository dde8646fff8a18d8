# not refreshed: regional_nat_gateway_auto_mode; only a regional gateway has it

module "network" {
  source = "./shared/network"
}

resource "aws_eip" "nat" {}

resource "aws_nat_gateway" "it" {
  allocation_id = aws_eip.nat.id
  subnet_id     = module.network.subnet_ids[0]
  tags          = { "Step${var.step}" = "yes" }

  lifecycle {
    postcondition {
      condition     = self.public_ip == aws_eip.nat.public_ip
      error_message = "The address is ${self.public_ip}."
    }
  }
}

output "import_id" {
  value = aws_nat_gateway.it.id
}
