# The saved plan was made with next = true.
variable "next" {
  default = false
}

provider "aws" {
  region = "us-east-1"
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "main" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = "10.0.${count.index}.0/24"
  availability_zone = ["us-east-1a", "us-east-1b"][count.index]
}

resource "aws_lb" "main" {
  name     = "main"
  internal = true
  subnets  = aws_subnet.main[*].id
}

# It is replaced under the same name, so the listener is detached from it first.
resource "aws_lb_target_group" "web" {
  name     = "web"
  vpc_id   = aws_vpc.main.id
  protocol = "HTTP"
  port     = var.next ? 8080 : 80
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.main.arn
  port              = 80
  protocol          = "HTTP"
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
  }
}

resource "aws_ecs_cluster" "main" {
  name = "main"
}

# The old provider stays in the list until the service has moved, and a second step finishes the update.
resource "aws_ecs_cluster_capacity_providers" "main" {
  cluster_name       = aws_ecs_cluster.main.name
  capacity_providers = [var.next ? "FARGATE_SPOT" : "FARGATE"]
}

resource "aws_ecs_task_definition" "app" {
  family                   = "app"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 256
  memory                   = 512
  container_definitions    = jsonencode([{ name = "app", image = "app:1" }])
}

resource "aws_ecs_service" "app" {
  name                 = "app"
  cluster              = aws_ecs_cluster.main.id
  task_definition      = aws_ecs_task_definition.app.arn
  desired_count        = 0
  force_new_deployment = true
  network_configuration {
    subnets = aws_subnet.main[*].id
  }
  capacity_provider_strategy {
    capacity_provider = var.next ? "FARGATE_SPOT" : "FARGATE"
    weight            = 1
  }
}

resource "terraform_data" "created_first" {
  triggers_replace = var.next
  lifecycle {
    create_before_destroy = true
  }
}

resource "terraform_data" "deleted_late" {
  count = var.next ? 0 : 2
  lifecycle {
    create_before_destroy = true
  }
}

resource "terraform_data" "user" {
  input = terraform_data.deleted_late[*].id
}
