module "hosts" {
  source = "./shared/hosts"
}

resource "aws_autoscaling_policy" "it" {
  name                      = "steps"
  autoscaling_group_name    = module.hosts.name
  policy_type               = "StepScaling"
  adjustment_type           = "ChangeInCapacity"
  estimated_instance_warmup = 60 * var.step

  step_adjustment {
    metric_interval_lower_bound = 0
    metric_interval_upper_bound = 10.5
    scaling_adjustment          = 1
  }

  step_adjustment {
    metric_interval_lower_bound = 10.5
    scaling_adjustment          = 1 + var.step
  }
}

resource "aws_autoscaling_policy" "simple" {
  name                   = "simple"
  autoscaling_group_name = module.hosts.name
  adjustment_type        = "ExactCapacity"
  scaling_adjustment     = var.step - 1
  cooldown               = 120
}

resource "aws_autoscaling_policy" "tracking" {
  name                   = "tracking"
  autoscaling_group_name = module.hosts.name
  policy_type            = "TargetTrackingScaling"

  target_tracking_configuration {
    target_value = 40.5 + var.step

    customized_metric_specification {
      namespace   = "AWS/ECS"
      metric_name = "MemoryReservation"
      statistic   = "Average"

      metric_dimension {
        name  = "ClusterName"
        value = "main"
      }
    }
  }
}

output "import_id" {
  value = "${module.hosts.name}/${aws_autoscaling_policy.it.name}"
}
