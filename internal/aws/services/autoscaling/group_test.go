package autoscaling_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
)

type stack struct {
	drive.Tool
	client *autoscaling.Client
}

const base = `
data "aws_subnet" "a" { availability_zone = "us-west-2a" }
resource "aws_ecs_cluster" "main" { name = "main" }
resource "aws_launch_template" "main" {
  count     = 2
  name      = "main-${count.index}"
  image_id  = "ami-1234567${count.index}"
  tags      = { Team = "web" }
  user_data = base64encode("echo ECS_CLUSTER=${aws_ecs_cluster.main.name} >> /etc/ecs/ecs.config")
}
`

const (
	inSubnet      = "vpc_zone_identifier = [data.aws_subnet.a.id]\n"
	firstTemplate = "launch_template { id = aws_launch_template.main[0].id }\n"
)

func start(t *testing.T, settings string) stack {
	t.Parallel()
	server := sandboxtest.Start(t, sandbox.Options{})
	s := stack{drive.Berth(t, t.TempDir(), server.URL), autoscaling.NewFromConfig(server.Config)}
	s.Write("base.tf", base)
	s.set(settings)
	return s
}

func (s stack) set(settings string) {
	s.Write("main.tf", fmt.Sprintf("resource \"aws_autoscaling_group\" \"it\" {\nname = \"hosts\"\nmin_size = 2\nmax_size = 5\n%s\n}\n", settings))
}

func (s stack) group() types.AutoScalingGroup {
	s.T.Helper()
	out, err := s.client.DescribeAutoScalingGroups(s.T.Context(), &autoscaling.DescribeAutoScalingGroupsInput{})
	if err != nil || len(out.AutoScalingGroups) != 1 {
		s.T.Fatalf("got %+v, %v", out, err)
	}
	return out.AutoScalingGroups[0]
}

func TestOldArgumentsWarnOnceEach(t *testing.T) {
	s := start(t, inSubnet+firstTemplate+`
availability_zones = ["us-west-2a", "us-west-2b"]
tags = [
  { key = "Cluster", value = aws_ecs_cluster.main.arn, propagate_at_launch = true },
  { key = "Team", value = "web", propagate_at_launch = "false" },
]`)
	text := s.Says(0, "apply -auto-approve")
	for _, warning := range []string{`berth still reads "tags"`, "berth still takes availability_zones"} {
		if n := strings.Count(text, warning); n != 1 {
			t.Errorf("%q appears %d times in %s", warning, n, text)
		}
	}
	if tags := s.group().Tags; len(tags) != 2 || !strings.HasSuffix(*tags[0].Value, ":cluster/main") || !*tags[0].PropagateAtLaunch || *tags[1].PropagateAtLaunch {
		t.Errorf("the tags are %+v", tags)
	}
	s.Quiet()
	s.set(inSubnet + firstTemplate + `tags = [{ key = "Team" }]`)
	s.Says(1, "validate", "must have key, value and propagate_at_launch")
}

func TestAnEmptyListOfZonesIsQuiet(t *testing.T) {
	s := start(t, inSubnet+firstTemplate+"availability_zones = []")
	s.Apply()
	s.Quiet()
}

func TestAnUpdateLeavesWhatOthersManage(t *testing.T) {
	s := start(t, inSubnet+firstTemplate+"protect_from_scale_in = true")
	s.Write("provider.tf", `
resource "aws_ecs_capacity_provider" "it" {
  name = "hosts"
  auto_scaling_group_provider { auto_scaling_group_arn = aws_autoscaling_group.it.arn }
}`)
	s.Apply()
	s.Quiet()
	s.set(inSubnet + firstTemplate + "protect_from_scale_in = true\ndefault_instance_warmup = 0")
	s.Plan()
	if _, err := s.client.SetDesiredCapacity(t.Context(),
		&autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: new("hosts"), DesiredCapacity: new(int32(4))}); err != nil {
		t.Fatal(err)
	}
	s.Apply(drive.PlanFile)
	if g := s.group(); *g.DesiredCapacity != 4 || len(g.Tags) != 1 || *g.Tags[0].Key != "AmazonECSManaged" || g.DefaultInstanceWarmup == nil {
		t.Errorf("the group is %+v", g)
	}
	s.Apply("-destroy")
}

func TestWhatIsRemovedIsClearedAndWhatFollowsIsFresh(t *testing.T) {
	s := start(t, inSubnet+firstTemplate+`
termination_policies    = ["OldestInstance"]
max_instance_lifetime   = 86400
default_instance_warmup = 30
desired_capacity_type   = "vcpu"
suspended_processes     = ["Launch", "Terminate"]
enabled_metrics         = ["GroupMinSize"]
instance_maintenance_policy {
  min_healthy_percentage = 90
  max_healthy_percentage = 120
}`)
	s.Write("more.tf", `
data "aws_subnet" "b" { availability_zone = "us-west-2b" }
output "follows" { value = "${aws_autoscaling_group.it.launch_template[0].name} ${one(aws_autoscaling_group.it.availability_zones)}" }`)
	s.Says(0, "apply -auto-approve", `follows = "main-0 us-west-2a"`)
	s.Quiet()
	s.Write("base.tf", strings.Replace(base, "Team", "Owner", 1))
	s.set("vpc_zone_identifier = [data.aws_subnet.b.id]\nlaunch_template { id = aws_launch_template.main[1].id }")
	s.Says(0, "apply -auto-approve", `follows = "main-1 us-west-2b"`)
	s.Quiet()
}

func TestANewTemplateRefreshesInstances(t *testing.T) {
	const refresh = "instance_refresh { strategy = \"Rolling\" }\n"
	s := start(t, inSubnet+refresh+firstTemplate)
	s.Apply()
	s.set(inSubnet + refresh + `
mixed_instances_policy {
  launch_template {
    launch_template_specification { launch_template_name = aws_launch_template.main[1].name }
    override { instance_type = "m5.large" }
  }
  instances_distribution { on_demand_percentage_above_base_capacity = 0 }
}`)
	s.Apply()
	s.Quiet()
	g, renewed := s.group(), 0
	for _, instance := range g.Instances {
		if *instance.InstanceType == "m5.large" && *instance.LaunchTemplate.LaunchTemplateName == "main-1" {
			renewed++
		}
	}
	if renewed != 2 || *g.MixedInstancesPolicy.InstancesDistribution.OnDemandPercentageAboveBaseCapacity != 0 {
		t.Errorf("%d instances are new in %+v", renewed, g)
	}
}

func TestAFailedLaunchSaysWhyAndKeepsTheGroup(t *testing.T) {
	s := start(t, inSubnet+"launch_template { id = aws_launch_template.elsewhere.id }")
	s.Write("elsewhere.tf", `
resource "aws_vpc" "elsewhere" { cidr_block = "10.0.0.0/16" }
resource "aws_security_group" "elsewhere" { vpc_id = aws_vpc.elsewhere.id }
resource "aws_launch_template" "elsewhere" {
  image_id               = "ami-12345678"
  vpc_security_group_ids = [aws_security_group.elsewhere.id]
}`)
	s.Says(1, "apply -auto-approve", "an instance could not be launched", "different networks")
	s.Says(0, "state list", "aws_autoscaling_group.it")
	s.Apply("-destroy")
}

func TestInstancesMustBeHealthyBehindTheBalancer(t *testing.T) {
	s := start(t, inSubnet+firstTemplate+"load_balancers = [aws_elb.it.name]\nmin_elb_capacity = 3\nwait_for_capacity_timeout = \"2s\"")
	s.Write("elb.tf", `
resource "aws_elb" "it" {
  subnets = [data.aws_subnet.a.id]
  listener {
    lb_port           = 80
    lb_protocol       = "http"
    instance_port     = 80
    instance_protocol = "http"
  }
}`)
	s.Says(1, "apply -auto-approve", "wait_for_capacity_timeout, 2 of 3 instances are healthy")
	s.set(inSubnet + firstTemplate + "load_balancers = [aws_elb.it.name]\nmin_elb_capacity = 2")
	s.Apply()
}

func TestUserDataStaysOutOfStateAndReachesTheInstance(t *testing.T) {
	s := start(t, inSubnet+"launch_configuration = aws_launch_configuration.it.name")
	s.Write("configuration.tf", `
resource "aws_launch_configuration" "it" {
  image_id      = "ami-12345678"
  instance_type = "t3.micro"
  user_data     = "TOKEN=hunter2\necho ECS_CLUSTER=${aws_ecs_cluster.main.name} >> /etc/ecs/ecs.config"
}
data "aws_ecs_cluster" "main" {
  cluster_name = "main"
  depends_on   = [aws_autoscaling_group.it]
}
output "instances" { value = data.aws_ecs_cluster.main.registered_container_instances_count }`)
	if text := s.Says(0, "apply -auto-approve", "instances = 2"); strings.Contains(text+s.Read("terraform.tfstate"), "hunter2") {
		t.Error("the user data is in the output or in state")
	}
	s.Quiet()
}
