# step 2: replace

module "trust" {
  source  = "./shared/trust"
  service = "lambda"
}

resource "aws_iam_role" "function" {
  name               = "function"
  assume_role_policy = module.trust.json
}

resource "aws_lambda_function" "notify" {
  function_name = "notify"
  role          = aws_iam_role.function.arn
  package_type  = "Image"
  image_uri     = "123456789012.dkr.ecr.us-west-2.amazonaws.com/notify:1"
  timeout       = 10 * var.step
}

resource "aws_lambda_permission" "it" {
  statement_id   = "AllowEvents"
  function_name  = aws_lambda_function.notify.function_name
  action         = "lambda:InvokeFunction"
  principal      = "events.amazonaws.com"
  source_arn     = "arn:aws:events:us-west-2:123456789012:rule/step-${var.step}"
  source_account = "123456789012"
}

resource "aws_lambda_permission" "others" {
  count = 3

  statement_id_prefix = "topic-"
  function_name       = aws_lambda_function.notify.arn
  action              = "lambda:InvokeFunction"
  principal           = "sns.amazonaws.com"
  source_arn          = "arn:aws:sns:us-west-2:123456789012:topic-${count.index}"
}

output "import_id" {
  value = "notify/${aws_lambda_permission.it.id}"
}
