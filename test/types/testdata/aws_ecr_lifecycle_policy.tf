resource "aws_ecr_repository" "web" {
  name = "web"

  encryption_configuration {
    encryption_type = "KMS"
  }
}

resource "aws_ecr_lifecycle_policy" "it" {
  repository = aws_ecr_repository.web.name
  policy     = <<-JSON
    {
      "rules": [
        {
          "rulePriority": 2,
          "selection": {"tagStatus": "any", "countType": "imageCountMoreThan", "countNumber": ${10 * var.step}},
          "action": {"type": "expire"}
        },
        {
          "rulePriority": 1,
          "description": "Old previews",
          "selection": {"tagStatus": "tagged", "tagPrefixList": ["pr", "dev"], "countType": "sinceImagePushed", "countUnit": "days", "countNumber": 7},
          "action": {"type": "expire"}
        }
      ]
    }
  JSON
}

output "import_id" {
  value = aws_ecr_lifecycle_policy.it.repository
}
