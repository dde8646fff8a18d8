resource "aws_ecs_cluster" "main" {
  name = "spot"
}

resource "aws_ecs_cluster_capacity_providers" "it" {
  cluster_name       = aws_ecs_cluster.main.name
  capacity_providers = ["FARGATE", "FARGATE_SPOT"]

  default_capacity_provider_strategy {
    capacity_provider = "FARGATE"
    base              = 1
  }
  default_capacity_provider_strategy {
    capacity_provider = "FARGATE_SPOT"
    weight            = var.step
  }
}

output "import_id" {
  value = aws_ecs_cluster.main.name
}
