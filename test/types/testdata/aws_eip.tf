# not refreshed: address associate_with_private_ip ipam_pool_id; they only steer the allocation or association

resource "aws_eip" "it" {
  domain = "vpc"
  tags   = { "Step${var.step}" = "yes" }

  lifecycle {
    postcondition {
      condition     = self.public_dns == "ec2-${replace(self.public_ip, ".", "-")}.us-west-2.compute.amazonaws.com"
      error_message = "The name is ${self.public_dns}."
    }
  }
}

output "import_id" {
  value = aws_eip.it.id
}
