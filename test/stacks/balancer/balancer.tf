# A load balancer for the base stack, with three target groups and no listener.

resource "aws_lb" "main" {
  name    = "main"
  subnets = data.aws_subnets.default.ids
}

resource "aws_lb_target_group" "web" {
  for_each    = toset(["blue", "green", "other"])
  name        = each.key
  port        = 80
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = data.aws_vpc.default.id
}

output "blue" {
  value = aws_lb_target_group.web["blue"].arn
}

output "green" {
  value = aws_lb_target_group.web["green"].arn
}

output "other" {
  value = aws_lb_target_group.web["other"].arn
}
