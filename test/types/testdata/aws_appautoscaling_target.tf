# not refreshed: role_arn; AWS uses its service-linked role whatever is given
# not on moto: its ListTagsForResource answers 500
module "service" {
  source = "./shared/service"
}

resource "aws_appautoscaling_target" "it" {
  service_namespace  = "ecs"
  resource_id        = module.service.resource_id
  scalable_dimension = "ecs:service:DesiredCount"
  min_capacity       = 0
  max_capacity       = 4 * var.step
  tags               = { Team = "web", "Step${var.step}" = "yes" }

  suspended_state {
    scheduled_scaling_suspended = var.step == 1
  }
}

output "import_id" {
  value = "ecs/${module.service.resource_id}/ecs:service:DesiredCount"
}
