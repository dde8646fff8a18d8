# step 2: replace
resource "aws_cloudwatch_log_group" "main" {
  name = "/ecs/audit"
}

resource "aws_cloudwatch_log_stream" "it" {
  name           = "audit-${var.step}"
  log_group_name = aws_cloudwatch_log_group.main.name
}

output "import_id" {
  value = "/ecs/audit:${aws_cloudwatch_log_stream.it.name}"
}
