# not refreshed: default_network_acl_id default_security_group_id; they never change

resource "aws_vpc" "it" {
  cidr_block                       = "10.30.0.0/16"
  enable_dns_hostnames             = var.step == 1
  enable_dns_support               = var.step == 1
  assign_generated_ipv6_cidr_block = var.step == 2
  tags                             = { Name = "web", "Step${var.step}" = "yes" }
}

data "aws_vpc" "by_tag" {
  tags = { Name = aws_vpc.it.tags.Name }

  filter {
    name   = "vpc-id"
    values = [aws_vpc.it.id]
  }

  lifecycle {
    postcondition {
      condition = (
        self.arn == aws_vpc.it.arn && self.main_route_table_id == aws_vpc.it.default_route_table_id &&
        self.cidr_block_associations[0].cidr_block == "10.30.0.0/16" && self.enable_dns_hostnames == (var.step == 1) && !self.default
      )
      error_message = "The lookup gave ${jsonencode(self)}."
    }
  }
}

data "aws_ami" "ecs" {
  most_recent = true
  owners      = ["amazon"]
  name_regex  = "^amzn2-ami-"

  filter {
    name   = "architecture"
    values = ["x86_64"]
  }

  lifecycle {
    postcondition {
      condition     = self.id == self.image_id && startswith(self.name, "amzn2-ami-") && self.architecture == "x86_64"
      error_message = "The lookup gave ${jsonencode(self)}."
    }
  }
}

output "import_id" {
  value = aws_vpc.it.id
}
