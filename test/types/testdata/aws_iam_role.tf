data "aws_caller_identity" "me" {}

data "aws_iam_policy_document" "trust" {
  statement {
    actions = var.step == 1 ? ["sts:AssumeRole"] : ["sts:AssumeRole", "sts:TagSession"]

    principals {
      type        = "Service"
      identifiers = ["ecs-tasks.amazonaws.com", "ecs.amazonaws.com"]
    }
    principals {
      type        = "AWS"
      identifiers = [data.aws_caller_identity.me.account_id]
    }
  }
}

resource "aws_iam_role" "it" {
  name                 = "web-task"
  path                 = "/apps/"
  description          = var.step == 1 ? "Runs the web tasks" : null
  assume_role_policy   = data.aws_iam_policy_document.trust.json
  max_session_duration = 3600 * var.step
  permissions_boundary = var.step == 1 ? "arn:aws:iam::aws:policy/PowerUserAccess" : null
  managed_policy_arns  = var.step == 1 ? ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] : []
  tags                 = { Team = "web", "Step${var.step}" = "yes" }

  inline_policy {
    name   = "queue-${var.step}"
    policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = "*" }] })
  }
}

data "aws_iam_role" "it" {
  name = aws_iam_role.it.name

  lifecycle {
    postcondition {
      condition     = self.arn == aws_iam_role.it.arn && self.path == "/apps/" && self.tags.Team == "web"
      error_message = "The data source found ${self.arn}."
    }
  }
}

output "import_id" {
  value = aws_iam_role.it.name
}
