module "trust" {
  source  = "./shared/trust"
  service = "ec2"
}

resource "aws_iam_role" "main" {
  count              = 2
  name               = "host-${count.index}"
  assume_role_policy = module.trust.json

  inline_policy {}
}

resource "aws_iam_instance_profile" "it" {
  name = "host"
  path = "/ecs/"
  role = aws_iam_role.main[var.step - 1].name
  tags = { Team = "web", "Step${var.step}" = "yes" }
}

output "import_id" {
  value = aws_iam_instance_profile.it.name
}
