# step 2: replace

data "aws_ami" "any" {
  most_recent = true
  owners      = ["amazon"]
}

module "trust" {
  source  = "./shared/trust"
  service = "ec2"
}

resource "aws_iam_role" "host" {
  name               = "host"
  assume_role_policy = module.trust.json
}

resource "aws_iam_instance_profile" "host" {
  name = "host"
  role = aws_iam_role.host.name
}

resource "aws_launch_configuration" "it" {
  name_prefix                 = "hosts-"
  image_id                    = data.aws_ami.any.id
  instance_type               = "t3.micro"
  iam_instance_profile        = aws_iam_instance_profile.host.name
  associate_public_ip_address = var.step == 1
  user_data                   = "#!/bin/sh\necho ECS_CLUSTER=step-${var.step} >> /etc/ecs/ecs.config\n"

  root_block_device {
    volume_size = 40
    volume_type = "gp3"
  }

  ebs_block_device {
    device_name = "/dev/xvdcz"
    volume_size = 22
  }

  ephemeral_block_device {
    device_name  = "/dev/sdb"
    virtual_name = "ephemeral0"
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_autoscaling_group" "hosts" {
  name                 = "hosts"
  launch_configuration = aws_launch_configuration.it.name
  availability_zones   = ["us-west-2a"]
  min_size             = 0
  max_size             = 1
  force_delete         = true
}

output "import_id" {
  value = aws_launch_configuration.it.name
}
