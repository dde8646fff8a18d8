# not refreshed: egress.from_port egress.to_port egress.icmp_code egress.icmp_type ingress.icmp_code ingress.icmp_type; these rules' protocols have none
# cannot vanish: destroying it leaves the ACL, and moto keeps that even when its VPC goes

module "network" {
  source = "./shared/network"
}

resource "aws_default_network_acl" "it" {
  default_network_acl_id = module.network.vpc.default_network_acl_id
  subnet_ids             = module.network.subnet_ids
  tags                   = { Name = "default" }

  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = "tcp"
    from_port  = 80
    to_port    = 80 + var.step
    cidr_block = "10.0.0.0/8"
  }

  egress {
    rule_no    = 100 * var.step
    action     = "allow"
    protocol   = -1
    from_port  = 0
    to_port    = 0
    cidr_block = "0.0.0.0/0"
  }
}

output "import_id" {
  value = aws_default_network_acl.it.id
}
