resource "aws_ecs_cluster" "main" {
  name = "batch"

  lifecycle {
    ignore_changes = [tags, tags_all]
  }
}

resource "aws_ecs_tag" "it" {
  resource_arn = aws_ecs_cluster.main.arn
  key          = "team"
  value        = "data-${var.step}"
}

output "import_id" {
  value = "${aws_ecs_cluster.main.arn},team"
}
