resource "aws_ecs_capacity_provider" "it" {
  name = "hosts"
  tags = { Team = "web", "Step${var.step}" = "yes" }

  auto_scaling_group_provider {
    auto_scaling_group_arn = "arn:aws:autoscaling:us-west-2:123456789012:autoScalingGroup:7d1c1c4e-0000-4000-8000-000000000000:autoScalingGroupName/hosts"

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
