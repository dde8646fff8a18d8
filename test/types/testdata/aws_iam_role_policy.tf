module "trust" {
  source = "./shared/trust"
}

resource "aws_iam_role" "main" {
  name_prefix        = "worker-"
  assume_role_policy = module.trust.json
}

# Each tool must write this document's text exactly as the other does, or the output shows a change.
data "aws_iam_policy_document" "work" {
  policy_id = "work"
  source_policy_documents = ["", jsonencode({
    Version = "2008-10-17"
    Statement = [
      { Sid = "Keep", Effect = "Allow", Action = ["sqs:ReceiveMessage"], Resource = ["arn:aws:sqs:*:*:b", "arn:aws:sqs:*:*:a"], Condition = { Bool = { "aws:SecureTransport" = true } } },
      { Sid = "Swap", Effect = "Allow", Action = "s3:*", Resource = "*" },
    ]
  })]
  override_policy_documents = [jsonencode({ Statement = [{ Sid = "Late", Effect = "Deny", NotAction = "s3:Get*", NotResource = "arn:aws:s3:::<open>&" }] })]

  statement {
    sid       = "Swap"
    actions   = ["s3:GetObject", "s3:PutObject", "s3:ListBucket"]
    resources = ["arn:aws:s3:::home/&{aws:username}/*", "arn:aws:s3:::home/%/${var.step}"]

    condition {
      test     = "StringLike"
      variable = "s3:prefix"
      values   = ["z/", "", "home/&{aws:username}/"]
    }
  }
  statement {
    sid       = "Late"
    actions   = ["s3:DeleteObject"]
    resources = ["*"]
  }
}

data "aws_iam_policy_document" "principals" {
  source_policy_documents = [jsonencode({ Statement = [{ Principal = "*" }, { NotPrincipal = { AWS = ["a"], Service = ["a", "c", "b"], Federated = "f" } }] })]

  statement {
    principals {
      type        = "*"
      identifiers = ["*"]
    }
    not_principals {
      type        = "AWS"
      identifiers = []
    }
  }
}

resource "aws_iam_role_policy" "it" {
  name   = "work"
  role   = aws_iam_role.main.id
  policy = data.aws_iam_policy_document.work.json
}

output "documents" {
  value = [for d in [data.aws_iam_policy_document.work, data.aws_iam_policy_document.principals] : [d.id, d.json, d.minified_json]]
}

output "import_id" {
  value = aws_iam_role_policy.it.id
}
