data "aws_caller_identity" "me" {}
data "aws_partition" "here" {}
data "aws_region" "here" {}

resource "aws_cloudwatch_log_group" "it" {
  name              = "/ecs/web"
  retention_in_days = var.step == 1 ? 7 : 30
  tags              = { Team = "web", "Step${var.step}" = "yes" }

  lifecycle {
    postcondition {
      condition     = self.arn == "arn:${data.aws_partition.here.partition}:logs:${data.aws_region.here.region}:${data.aws_caller_identity.me.account_id}:log-group:/ecs/web"
      error_message = "The ARN is ${self.arn}."
    }
  }
}

output "import_id" {
  value = aws_cloudwatch_log_group.it.name
}
