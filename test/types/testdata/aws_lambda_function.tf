# not refreshed: filename publish s3_bucket s3_key s3_object_version source_code_hash; AWS does not keep where code came from
# not imported: s3_bucket s3_key publish source_code_hash code_sha256 source_code_size last_modified version qualified_arn qualified_invoke_arn signing_job_arn signing_profile_version_arn
# not on moto: moto wants the archive to be in its S3

module "trust" {
  source  = "./shared/trust"
  service = "lambda"
}

module "network" {
  source = "./shared/network"
}

resource "aws_security_group" "function" {
  vpc_id = module.network.vpc.id
}

resource "aws_iam_role" "function" {
  name               = "function"
  assume_role_policy = module.trust.json
}

resource "aws_iam_role_policy" "network" {
  role = aws_iam_role.function.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["ec2:*NetworkInterface*", "sqs:SendMessage"], Resource = "*" }]
  })
}

resource "aws_lambda_function" "it" {
  depends_on = [aws_iam_role_policy.network]

  function_name                  = "notify"
  role                           = aws_iam_role.function.arn
  s3_bucket                      = "artifacts"
  s3_key                         = "notify-${var.step}.zip"
  source_code_hash               = "build-${var.step}"
  handler                        = "main.handle"
  runtime                        = "python3.12"
  architectures                  = ["arm64"]
  publish                        = true
  description                    = var.step == 1 ? "Tells the team" : null
  memory_size                    = var.step == 1 ? null : 256
  reserved_concurrent_executions = var.step == 1 ? 0 : null
  layers                         = var.step == 1 ? ["arn:aws:lambda:us-west-2:123456789012:layer:shared:3"] : []
  tags                           = { Team = "web", "Step${var.step}" = "yes" }

  logging_config {
    log_format = "JSON"
  }

  dynamic "environment" {
    for_each = var.step == 1 ? [1] : []
    content {
      variables = { CHANNEL = "deploys" }
    }
  }

  dynamic "dead_letter_config" {
    for_each = var.step == 1 ? [1] : []
    content {
      target_arn = "arn:aws:sqs:us-west-2:123456789012:failed"
    }
  }

  dynamic "vpc_config" {
    for_each = var.step == 1 ? [1] : []
    content {
      subnet_ids         = module.network.subnet_ids
      security_group_ids = [aws_security_group.function.id]
    }
  }

  lifecycle {
    postcondition {
      condition     = self.version != "$LATEST" && self.qualified_arn == "${self.arn}:${self.version}"
      error_message = "The qualified ARN is ${self.qualified_arn}."
    }
  }
}

output "import_id" {
  value = aws_lambda_function.it.function_name
}
