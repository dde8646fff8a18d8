# ImageId from ec2 DescribeImages {"Owners": ["amazon"]}
# InstanceId from ec2 RunInstances {"ImageId": "$ImageId", "MinCount": 1, "MaxCount": 1}

variable "ImageId" {}
variable "InstanceId" {}

resource "aws_elb" "zonal" {
  name               = "zonal"
  availability_zones = ["us-west-2a", var.step == 1 ? "us-west-2b" : "us-west-2c"]
  instances          = [var.InstanceId]

  listener {
    lb_port            = 443
    lb_protocol        = "https"
    instance_port      = 80
    instance_protocol  = "http"
    ssl_certificate_id = "arn:aws:acm:us-west-2:123456789012:certificate/00000000-0000-0000-0000-00000000000${var.step}"
  }
}

resource "aws_elb" "moving" {
  name               = "moving"
  availability_zones = ["us-west-2a"]
  instances          = var.step == 1 ? [var.InstanceId] : []

  listener {
    lb_port           = 80
    lb_protocol       = "http"
    instance_port     = 80
    instance_protocol = "http"
  }
}

resource "aws_launch_template" "hosts" {
  name          = "hosts"
  image_id      = var.ImageId
  instance_type = var.step == 1 ? "t3.micro" : "t3.small"
}

resource "aws_autoscaling_group" "hosts" {
  name                = "hosts"
  availability_zones  = ["us-west-2a"]
  min_size            = 1
  max_size            = 2
  load_balancers      = var.step == 1 ? [] : [aws_elb.empty.name]
  suspended_processes = var.step == 1 ? ["AZRebalance"] : []

  launch_template {
    id      = aws_launch_template.hosts.id
    version = aws_launch_template.hosts.latest_version
  }

  instance_refresh {
    strategy = "Rolling"
  }
}

resource "aws_elb" "empty" {
  name               = "empty"
  availability_zones = ["us-west-2a"]

  listener {
    lb_port           = 80
    lb_protocol       = "http"
    instance_port     = 80
    instance_protocol = "http"
  }
}

resource "aws_eip" "host" {
  instance = var.InstanceId
}

resource "aws_autoscaling_group" "hooked" {
  name               = "hooked"
  availability_zones = ["us-west-2a"]
  min_size           = 0
  max_size           = 1

  launch_template {
    id = aws_launch_template.hosts.id
  }

  initial_lifecycle_hook {
    name                 = "drain-${var.step}"
    lifecycle_transition = "autoscaling:EC2_INSTANCE_TERMINATING"
  }
}
