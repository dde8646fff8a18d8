module "network" {
  source = "./shared/network"
}

data "aws_elb_service_account" "here" {}

resource "aws_security_group" "main" {
  count = 2

  name   = "classic-${count.index}"
  vpc_id = module.network.vpc.id
}

resource "aws_elb" "it" {
  name                = "web"
  subnets             = slice(module.network.subnet_ids, var.step - 1, var.step + 1)
  security_groups     = [aws_security_group.main[var.step - 1].id]
  connection_draining = var.step == 2
  idle_timeout        = 100 * var.step
  tags                = { Logs = data.aws_elb_service_account.here.id, "Step${var.step}" = "yes" }

  listener {
    lb_port           = 80
    lb_protocol       = "http"
    instance_port     = 8000 + var.step
    instance_protocol = "http"
  }

  listener {
    lb_port           = 22
    lb_protocol       = "tcp"
    instance_port     = 22
    instance_protocol = "tcp"
  }

  health_check {
    target              = "HTTP:${8000 + var.step}/"
    interval            = 10
    timeout             = 3
    healthy_threshold   = 2
    unhealthy_threshold = 2
  }
}

output "import_id" {
  value = aws_elb.it.name
}
