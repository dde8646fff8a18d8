# A cluster in the default VPC and a task definition, for the stacks beside this one to add a service to.

provider "aws" {
  region = "us-west-2"
}

variable "image" {
  default = "web:1"
}

variable "mode" {
  default = "calm"
}

variable "proxy" {
  default = "proxy:1"
}

data "aws_vpc" "default" {
  default = true
}

data "aws_subnets" "default" {
  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.default.id]
  }
}

resource "aws_ecs_cluster" "main" {
  name = "main"
}

resource "aws_ecs_task_definition" "web" {
  family                   = "web"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  container_definitions = jsonencode([
    { name = "web", image = var.image, portMappings = [{ containerPort = 80 }], environment = [{ name = "MODE", value = var.mode }] },
    { name = "proxy", image = var.proxy },
  ])
}
