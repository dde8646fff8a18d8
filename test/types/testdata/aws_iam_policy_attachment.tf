# not refreshed: name; AWS does not keep it
# no import: the attachment has no id in AWS
module "trust" {
  source = "./shared/trust"
}

resource "aws_iam_role" "main" {
  count              = 3
  name               = "reader-${count.index}"
  assume_role_policy = module.trust.json
}

resource "aws_iam_policy" "main" {
  name   = "read"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

resource "aws_iam_policy_attachment" "it" {
  name       = "readers"
  policy_arn = aws_iam_policy.main.arn
  roles      = [aws_iam_role.main[0].name, aws_iam_role.main[var.step].name]
}

output "import_id" {
  value = ""
}
