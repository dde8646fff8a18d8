# not refreshed: value_wo_version; AWS does not keep it

resource "aws_ssm_parameter" "it" {
  name        = "/web/database/password"
  type        = "SecureString"
  value       = "secret-${var.step}"
  description = "Step ${var.step}"
  tags        = { Team = "web", "Step${var.step}" = "yes" }
}

resource "aws_ssm_parameter" "plain" {
  name            = "hosts"
  type            = "StringList"
  insecure_value  = "a,b${var.step}"
  allowed_pattern = "^[a-z0-9,]+$"
}

resource "aws_ssm_parameter" "write_only" {
  name             = "/web/token"
  type             = "SecureString"
  value_wo         = "token-${var.step}"
  value_wo_version = var.step
}

data "aws_ssm_parameter" "write_only" {
  name       = aws_ssm_parameter.write_only.name
  depends_on = [aws_ssm_parameter.write_only]

  lifecycle {
    postcondition {
      condition     = self.value == "token-${var.step}"
      error_message = "The parameter does not hold the write-only value."
    }
  }
}

output "import_id" {
  value = aws_ssm_parameter.it.name
}
