data "aws_availability_zones" "others" {
  exclude_names = ["us-west-2a"]
}

resource "aws_vpc" "main" {
  cidr_block = "10.30.0.0/16"
}

resource "aws_subnet" "it" {
  vpc_id                  = aws_vpc.main.id
  availability_zone       = data.aws_availability_zones.others.names[0]
  cidr_block              = "10.30.1.0/24"
  map_public_ip_on_launch = var.step == 1
  tags                    = { Tier = "web", "Step${var.step}" = "yes" }
}

data "aws_subnets" "web" {
  tags = { Tier = "web" }

  filter {
    name   = "vpc-id"
    values = [aws_subnet.it.vpc_id]
  }

  depends_on = [aws_subnet.it]
}

data "aws_subnet" "web" {
  id = one(data.aws_subnets.web.ids)

  lifecycle {
    postcondition {
      condition     = self.arn == aws_subnet.it.arn && self.availability_zone == "us-west-2b" && self.available_ip_address_count == 251
      error_message = "The lookup gave ${jsonencode(self)}."
    }
  }
}

output "import_id" {
  value = aws_subnet.it.id
}
