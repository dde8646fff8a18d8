# not refreshed: routing_http_request_ tcp_idle_timeout_seconds; only HTTPS or TCP listeners have them

module "balancer" {
  source = "./shared/balancer"
}

resource "aws_lb_listener" "it" {
  load_balancer_arn = module.balancer.arn
  port              = 8000 + var.step
  tags              = { "Step${var.step}" = "yes" }

  default_action {
    type             = "forward"
    target_group_arn = module.balancer.group_arns[var.step - 1]
  }
}

resource "aws_alb_listener" "redirect" {
  load_balancer_arn = module.balancer.arn
  port              = 80
  protocol          = "HTTP"

  default_action {
    type = "redirect"

    redirect {
      port        = 443
      protocol    = "HTTPS"
      status_code = "HTTP_30${var.step}"
    }
  }
}

data "aws_lb_listener" "by_port" {
  load_balancer_arn = aws_lb_listener.it.load_balancer_arn
  port              = aws_lb_listener.it.port

  lifecycle {
    postcondition {
      condition     = self.arn == aws_lb_listener.it.arn && self.protocol == "HTTP" && self.default_action[0].target_group_arn == module.balancer.group_arns[var.step - 1]
      error_message = "The lookup gave ${jsonencode(self)}."
    }
  }
}

output "import_id" {
  value = aws_lb_listener.it.arn
}
