# step 2: replace
# not on moto: it wants certificates that exist in its ACM or IAM

module "balancer" {
  source = "./shared/balancer"
}

locals {
  certificates = "arn:aws:acm:us-west-2:123456789012:certificate/00000000-0000-0000-0000-00000000000"
}

resource "aws_lb_listener" "secure" {
  load_balancer_arn = module.balancer.arn
  port              = 443
  protocol          = "HTTPS"
  certificate_arn   = "${local.certificates}0"

  routing_http_response_server_enabled               = var.step == 2
  routing_http_response_x_frame_options_header_value = "DENY"

  default_action {
    type = "authenticate-oidc"

    authenticate_oidc {
      issuer                 = "https://id.example.com"
      authorization_endpoint = "https://id.example.com/authorize"
      token_endpoint         = "https://id.example.com/token"
      user_info_endpoint     = "https://id.example.com/user"
      client_id              = "web-${var.step}"
      client_secret          = "not-a-secret"
    }
  }

  default_action {
    type             = "forward"
    target_group_arn = module.balancer.group_arns[0]
  }
}

resource "aws_lb_listener_certificate" "it" {
  listener_arn    = aws_lb_listener.secure.arn
  certificate_arn = "${local.certificates}${var.step}"
}

output "import_id" {
  value = aws_lb_listener_certificate.it.id
}
