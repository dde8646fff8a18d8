# not refreshed: metrics_granularity; it has one possible value

module "network" {
  source = "./shared/network"
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/ecs/optimized-ami/amazon-linux-2/recommended/image_id"
}

resource "aws_ecs_cluster" "main" {
  name = "hosts"
}

resource "aws_launch_template" "hosts" {
  count = 2

  name_prefix   = "hosts-${count.index}-"
  image_id      = data.aws_ssm_parameter.image.insecure_value
  instance_type = "t3.micro"
  user_data     = base64encode("#!/bin/sh\necho ECS_CLUSTER=${aws_ecs_cluster.main.name} >> /etc/ecs/ecs.config\n")
}

resource "aws_lb_target_group" "hosts" {
  count = 2

  name     = "hosts-${count.index}"
  vpc_id   = module.network.vpc.id
  protocol = "HTTP"
  port     = 80
}

resource "aws_autoscaling_group" "it" {
  name                  = "hosts"
  vpc_zone_identifier   = slice(module.network.subnet_ids, 0, var.step + 1)
  min_size              = var.step
  max_size              = 4
  protect_from_scale_in = var.step == 2
  target_group_arns     = [aws_lb_target_group.hosts[var.step - 1].arn]
  enabled_metrics       = var.step == 1 ? ["GroupMinSize"] : ["GroupMinSize", "GroupMaxSize"]
  termination_policies  = ["OldestInstance"]

  launch_template {
    id      = aws_launch_template.hosts[var.step - 1].id
    version = aws_launch_template.hosts[var.step - 1].latest_version
  }

  tag {
    key                 = "Name"
    value               = "host-${var.step}"
    propagate_at_launch = true
  }

  tag {
    key                 = "Step${var.step}"
    value               = ""
    propagate_at_launch = false
  }
}

output "import_id" {
  value = aws_autoscaling_group.it.name
}
