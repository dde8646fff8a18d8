# UserName from iam CreateUser {"UserName": "ci"}
# Arn from kms CreateKey {"Policy": "{\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\", \"Principal\": \"*\", \"Action\": \"kms:*\", \"Resource\": \"*\"}]}"}

variable "UserName" {}
variable "Arn" {}

resource "aws_iam_policy" "delayed" {
  name                              = "delayed"
  delay_after_policy_creation_in_ms = 1
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::step-${var.step}/*" }]
  })
}

resource "aws_iam_policy_attachment" "user" {
  name       = "user"
  policy_arn = aws_iam_policy.delayed.arn
  users      = [var.UserName]
}

resource "aws_cloudwatch_log_group" "guarded" {
  name                        = "guarded"
  retention_in_days           = var.step == 1 ? 7 : null
  kms_key_id                  = var.step == 2 ? var.Arn : null
  deletion_protection_enabled = var.step == 2
}
