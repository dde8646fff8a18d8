# not refreshed: stickiness.cookie_name; only an application's own cookie has one

resource "aws_vpc" "main" {
  cidr_block = "10.30.0.0/16"
}

resource "aws_lb_target_group" "it" {
  name                 = "web"
  vpc_id               = aws_vpc.main.id
  target_type          = "ip"
  protocol             = "HTTP"
  port                 = 8080
  deregistration_delay = 10 * var.step
  tags                 = { Name = "web", "Step${var.step}" = "yes" }

  health_check {
    path    = "/health/${var.step}"
    matcher = "200-299"
  }

  stickiness {
    type            = "lb_cookie"
    enabled         = var.step == 2
    cookie_duration = 600
  }
}

resource "aws_lb_target_group" "tcp" {
  name_prefix       = "tcp-"
  vpc_id            = aws_vpc.main.id
  protocol          = "TCP"
  port              = 5000 + var.step
  proxy_protocol_v2 = true

  health_check {
    protocol = "TCP"
  }

  stickiness {
    type = "source_ip"
  }
}

resource "aws_lb_target_group" "lambda" {
  target_type                        = "lambda"
  lambda_multi_value_headers_enabled = var.step == 2
}

data "aws_lb_target_group" "web" {
  tags = { Name = aws_lb_target_group.it.tags.Name }

  lifecycle {
    postcondition {
      condition     = self.arn == aws_lb_target_group.it.arn && self.health_check[0].path == "/health/${var.step}" && self.stickiness[0].cookie_duration == 600
      error_message = "The lookup gave ${jsonencode(self)}."
    }
  }
}

output "import_id" {
  value = aws_lb_target_group.it.arn
}
