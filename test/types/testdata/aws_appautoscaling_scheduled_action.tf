# not on moto: its ListTagsForResource answers 500
module "service" {
  source = "./shared/service"
}

resource "aws_appautoscaling_target" "main" {
  service_namespace  = "ecs"
  resource_id        = module.service.resource_id
  scalable_dimension = "ecs:service:DesiredCount"
  min_capacity       = 0
  max_capacity       = 4
}

resource "aws_appautoscaling_scheduled_action" "it" {
  name               = "night"
  service_namespace  = aws_appautoscaling_target.main.service_namespace
  resource_id        = aws_appautoscaling_target.main.resource_id
  scalable_dimension = aws_appautoscaling_target.main.scalable_dimension
  schedule           = "cron(0 2${var.step} * * ? *)"
  start_time         = "2090-01-02T03:00:00+01:00"

  scalable_target_action {
    min_capacity = 0
    max_capacity = var.step
  }
}

output "import_id" {
  value = "ecs/${module.service.resource_id}/ecs:service:DesiredCount/night"
}
