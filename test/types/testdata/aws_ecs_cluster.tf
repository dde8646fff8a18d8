# not refreshed: service_connect_defaults.namespace; ECS gives it only by an ARN that lacks its name

# A plain service, which unlike the one in its own row can live on moto.
module "service" {
  source = "./shared/service"
}

resource "aws_ecs_cluster" "it" {
  name = "shop"
  tags = { Team = "web", "Step${var.step}" = "yes" }

  setting {
    name  = "containerInsights"
    value = var.step == 1 ? "enabled" : "enhanced"
  }

  configuration {
    execute_command_configuration {
      logging = "OVERRIDE"

      log_configuration {
        cloud_watch_log_group_name   = "/ecs/exec-${var.step}"
        s3_bucket_name               = "exec"
        s3_bucket_encryption_enabled = true
      }
    }
  }

  service_connect_defaults {
    namespace = "arn:aws:servicediscovery:us-west-2:123456789012:namespace/ns-000000000000000${var.step}"
  }
}

data "aws_ecs_cluster" "it" {
  cluster_name = aws_ecs_cluster.it.name

  lifecycle {
    postcondition {
      condition     = self.arn == aws_ecs_cluster.it.id && self.status == "ACTIVE" && self.tags.Team == "web"
      error_message = "The data source found ${self.arn}."
    }
  }
}

output "import_id" {
  value = aws_ecs_cluster.it.name
}
