resource "aws_iam_policy" "it" {
  name_prefix = "reports-"
  path        = "/apps/"
  description = "Reads the reports"
  tags        = { Team = "web", "Step${var.step}" = "yes" }
  policy      = <<-JSON
    {
      "Version": "2012-10-17",
      "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::reports/a+b ${var.step}/*"}]
    }
  JSON
}

data "aws_iam_policy" "it" {
  arn = aws_iam_policy.it.arn

  lifecycle {
    postcondition {
      condition     = self.name == aws_iam_policy.it.name && self.description == "Reads the reports"
      error_message = "The data source found ${self.name}."
    }
  }
}

output "import_id" {
  value = aws_iam_policy.it.arn
}
