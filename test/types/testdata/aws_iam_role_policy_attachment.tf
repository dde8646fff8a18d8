# step 2: replace
module "trust" {
  source = "./shared/trust"
}

resource "aws_iam_role" "main" {
  name               = "execution"
  assume_role_policy = module.trust.json
}

data "aws_iam_policy" "managed" {
  name = var.step == 1 ? "AmazonECSTaskExecutionRolePolicy" : "AmazonSSMReadOnlyAccess"
}

resource "aws_iam_role_policy_attachment" "it" {
  role       = aws_iam_role.main.name
  policy_arn = data.aws_iam_policy.managed.arn
}

output "import_id" {
  value = "execution/${data.aws_iam_policy.managed.arn}"
}
