resource "aws_ecr_repository" "it" {
  name                 = "team/web"
  image_tag_mutability = var.step == 1 ? "IMMUTABLE" : null
  tags                 = { Team = "web", "Step${var.step}" = "yes" }

  dynamic "image_scanning_configuration" {
    for_each = var.step == 2 ? [1] : []
    content {
      scan_on_push = true
    }
  }
}

data "aws_ecr_repository" "web" {
  name       = aws_ecr_repository.it.name
  depends_on = [aws_ecr_repository.it]

  lifecycle {
    postcondition {
      condition     = self.repository_url == "123456789012.dkr.ecr.us-west-2.amazonaws.com/team/web" && self.tags.Team == "web"
      error_message = "The URL is ${self.repository_url}."
    }
  }
}

output "import_id" {
  value = aws_ecr_repository.it.name
}
