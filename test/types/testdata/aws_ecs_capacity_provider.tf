module "hosts" {
  source = "./shared/hosts"
}

resource "aws_ecs_capacity_provider" "it" {
  name = "hosts"
  tags = { Team = "web", "Step${var.step}" = "yes" }

  auto_scaling_group_provider {
    auto_scaling_group_arn = module.hosts.arn

    managed_scaling {
      status                 = "ENABLED"
      target_capacity        = 80 + var.step
      instance_warmup_period = 0
    }
  }
}

output "import_id" {
  value = aws_ecs_capacity_provider.it.arn
}
