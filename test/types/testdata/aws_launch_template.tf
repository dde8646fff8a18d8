# not refreshed: block_device_mappings.ebs.encrypted ebs_optimized update_default_version; the made-up value means true as well, and the last only steers updates
# not imported: update_default_version

module "network" {
  source = "./shared/network"
}

resource "aws_security_group" "hosts" {
  vpc_id = module.network.vpc.id
}

# It has no tags, which moto neither updates nor keeps apart from tag_specifications.
resource "aws_launch_template" "it" {
  name_prefix            = "hosts-"
  description            = var.step == 1 ? "First" : null
  image_id               = "ami-12345678"
  instance_type          = var.step == 1 ? "t3.micro" : null
  ebs_optimized          = true
  user_data              = base64encode("#!/bin/sh\necho ${var.step}\n")
  update_default_version = true

  iam_instance_profile {
    name = "hosts"
  }

  block_device_mappings {
    device_name = "/dev/xvda"

    ebs {
      volume_size           = 30 * var.step
      volume_type           = "gp3"
      encrypted             = true
      delete_on_termination = false
    }
  }

  network_interfaces {
    associate_public_ip_address = false
    security_groups             = [aws_security_group.hosts.id]
  }

  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 2
  }

  monitoring {
    enabled = var.step == 1
  }

  tag_specifications {
    resource_type = "instance"
    tags          = { Name = "host" }
  }

  dynamic "instance_requirements" {
    for_each = var.step == 2 ? [1] : []
    content {
      instance_generations = ["current"]

      vcpu_count {
        min = 2
      }

      memory_mib {
        min = 4096
        max = 16384
      }

      memory_gib_per_vcpu {
        min = 1.5
      }
    }
  }

  lifecycle {
    postcondition {
      condition     = self.default_version == self.latest_version
      error_message = "The default version is ${self.default_version}."
    }
  }
}

output "import_id" {
  value = aws_launch_template.it.id
}
