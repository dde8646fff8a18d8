package checks

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"berth/internal/aws"
	"berth/internal/aws/checks"
	"berth/internal/aws/native"
)

// long is a text of exactly the limit in the near case, and of one character more in the other.
func long(limit int) string { return fmt.Sprintf(`format("%%0${%d<+1|>}d", 0)`, limit) }

// longName is long for a name that no other case has.
func longName(limit int) string {
	return fmt.Sprintf(`substr("NAME${format("%%0%dd", 0)}", 0, %[1]d<+1|>)`, limit)
}

func badRules(direction string) string {
	return direction + ` { protocol = "tcp"; from_port = 1; to_port = 1; description = "it<'|>s"; cidr_blocks = ["<::/0|0.0.0.0/0>"]; ipv6_cidr_blocks = ["<0.0.0.0/0|::/0>"] }`
}

func badEntries(direction string) string {
	const rest = `action = "allow"; protocol = "-1"; from_port = 0; to_port = 0`
	return direction + ` { rule_no = 1; cidr_block = "<::/0|0.0.0.0/0>"; ` + rest + ` }; ` + direction +
		` { rule_no = 2; ipv6_cidr_block = "<0.0.0.0/0|::/0>"; ` + rest + ` }`
}

const (
	badRedirect = `{ type = "redirect"; redirect { status_code = "HTTP_301"; path = "<|/>new" } }`
	sixGroups   = `security_groups = <formatlist("sg-%d", range(6))|[aws_security_group.it.id]>`
	topics      = `<formatlist("topic%d", range(6))|formatlist("arn:aws:sns:us-west-2:123456789012:t%d", range(5))>`
	largeScript = `base64encode(format("%0${16384<+1|>}d", 0))`
	linkedOnly  = `"arn:aws:iam::aws:policy/<aws-service-role/AmazonECSServiceRolePolicy|service-role/AmazonECSTaskExecutionRolePolicy>"`
	publicKey   = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g`
)

var (
	badAnswer = `{ type = "fixed-response"; fixed_response { content_type = "text/plain"; status_code = "<302|404>"; message_body = ` +
		long(1024) + ` } }`
	anyPolicy = document(`Action = "s3:*"; Resource = "*"`)
	outward   = firewall(inline("egress", 443))
)

// limitCases break several bounds each. checkEveryBoundHasACase sees to it that none is left out.
var limitCases = each("argument-limits",
	resource("aws_ecs_cluster", `name = "NAME"; setting { name = "containerInsights"; value = "<on|enabled>" }`),
	instances("")+strings.Replace(capacityProvider("it", "it"), `"NAME`, `"<ecs-|>NAME`, 1),
	network+task(awsvpc, "")+service(`desired_count = <5001|0>; network_configuration { subnets = [<|aws_subnet.a.id>] }`),
	task(sized, "")+service(`deployment_maximum_percent = <99|150>; deployment_minimum_healthy_percent = <101|50>`),

	network+group(`protocol_version = "<HTTP3|HTTP2>"; deregistration_delay = <3601|3600>; slow_start = <29|30>; health_check { path = "<|/>health"; port = "<web|8080>" }`),
	network+group(`health_check { path = "/${`+long(1023)+
		`}" }; target_group_health { dns_failover { minimum_healthy_targets_count = "<0|off>"`+"\n"+
		`minimum_healthy_targets_percentage = "<101|100>" }; unhealthy_state_routing { minimum_healthy_targets_count = <0|1>; minimum_healthy_targets_percentage = "<0|off>" } }`),
	network+outward+balancer(sixGroups),
	network+balancer("")+listener("a", `port = 80; default_action `+badRedirect)+listener("b", `port = 81; default_action `+badAnswer)+
		listener("it", `port = 443; protocol = "HTTPS"; ssl_policy = "<|ELBSecurityPolicy->2016-08"; certificate_arn = "<|arn:aws:acm:us-west-2:123456789012:>certificate/1"; default_action `+answer)+
		resource("aws_lb_listener_certificate",
			`listener_arn = aws_lb_listener.it.arn; certificate_arn = "<|arn:aws:acm:us-west-2:123456789012:>certificate/2"`),
	listening+resource("aws_lb_listener_rule.a", `listener_arn = aws_lb_listener.it.arn; priority = 1; action `+badRedirect,
		`condition { source_ip { values = ["10.0.0.1<|/32>"] } }`)+
		resource("aws_lb_listener_rule.b", `listener_arn = aws_lb_listener.it.arn; priority = 2; action `+badAnswer, onPath),
	network+outward+resource("aws_elb", `name = "NAME"; internal = true; subnets = [aws_subnet.a.id]; connection_draining = true; connection_draining_timeout = <3601|3600>`, sixGroups,
		`listener { lb_port = 443; lb_protocol = "https"; instance_port = 80; instance_protocol = "http"; ssl_certificate_id = "<|arn:aws:iam::123456789012:server->certificate/1" }`,
		`health_check { target = "HTTP:80<|/>"; interval = 10; timeout = 5; healthy_threshold = 2; unhealthy_threshold = 2 }`),

	resource("aws_vpc", `cidr_block = "10.0.0.0/<8|16>"`),
	network+resource("aws_subnet", `vpc_id = aws_vpc.it.id; cidr_block = "10.0.9.0/<29|28>"; <ipv6_cidr_block = "10.0.8.0/24"|>`),
	network+resource("aws_security_group", `name = "<default|NAME>"; vpc_id = aws_vpc.it.id; description = "it<'|>s"`, badRules("ingress"),
		badRules("egress"))+
		resource("aws_security_group.a", `name = "NAME<?|!>"; vpc_id = aws_vpc.it.id`)+resource("aws_security_group.b",
		`name_prefix = "NAME<?|!>"; vpc_id = aws_vpc.it.id`)+
		resource("aws_default_security_group", `vpc_id = aws_vpc.it.id`, badRules("ingress"), badRules("egress")),
	network+firewall("")+resource("aws_security_group_rule", `security_group_id = aws_security_group.it.id; type = "egress"`,
		strings.Trim(badRules(""), "{ }"))+
		ingressRule("a", `description = "it<'|>s"; cidr_ipv4 = "<::/0|0.0.0.0/0>"`)+ingressRule("b", `cidr_ipv6 = "<0.0.0.0/0|::/0>"`),
	routable+route("a", `destination_cidr_block = "<::/0|0.0.0.0/0>"`)+route("b", `destination_ipv6_cidr_block = "<0.0.0.0/0|::/0>"`)+
		resource("aws_route_table.inline", `vpc_id = aws_vpc.it.id; route { `+toGateway+`; cidr_block = "<::/0|0.0.0.0/0>" }; route { `+
			toGateway+`; ipv6_cidr_block = "<0.0.0.0/0|::/0>" }`),
	network+resource("aws_default_network_acl",
		`default_network_acl_id = aws_vpc.it.default_network_acl_id; subnet_ids = [aws_subnet.a.id, aws_subnet.b.id]`,
		badEntries("ingress"), badEntries("egress")),

	resource("aws_launch_template", `name = "<lt|NAME>"; description = `+long(255)+`; user_data = `+largeScript)+
		resource("aws_launch_template.b", `name_prefix = "NAME<:|->"`),
	resource("aws_launch_configuration", machine,
		`name = `+longName(255)+`; user_data_base64 = `+`<`+strings.Replace(largeScript, "<+1|>", "+1", 1)+`|null>`)+
		resource("aws_launch_configuration.b", machine, `name_prefix = `+longName(229)),
	resource("aws_key_pair", `key_name = `+longName(255)+`; public_key = "`+publicKey+`<!|>"`)+resource("aws_key_pair.b",
		`key_name_prefix = `+longName(229)+`; public_key = "`+publicKey+`"`),
	network+template("")+resource("aws_autoscaling_group", launching,
		`name = `+longName(255)+`; min_size = <-1|0>; health_check_type = "<ALB|ELB>"; max_instance_lifetime = <3600|86400>`,
		`suspended_processes = ["<Rebalance|AZRebalance>"]; enabled_metrics = ["<|Group>MinSize"]; tag { key = "<|k>"; value = `+long(256)+
			`; propagate_at_launch = true }`,
		`tag { key = `+long(128)+`; value = "v"; propagate_at_launch = true }; tag { key = "<aws:|>team"; value = "v"; propagate_at_launch = true }`)+
		resource("aws_autoscaling_group.b", launching, `min_size = 0; name_prefix = `+longName(229)),
	instances("")+groupPolicy(`policy_type = "StepScaling"; adjustment_type = "ChangeInCapacity"; dynamic "step_adjustment" { for_each = range(<21|20>)`,
		`content { scaling_adjustment = 1; metric_interval_lower_bound = step_adjustment.value; metric_interval_upper_bound = step_adjustment.value + 1 } }`),

	scalable(`"service/NAME/NAME"`, "<-1|0>")+strings.Replace(tracking("a", "CPU"), `name = "NAME-a"`, `name = "<|a>"`, 1)+
		strings.Replace(tracking("b", "Memory"), `name = "NAME-b"`, `name = `+long(256), 1),
	scalable(`"service/NAME/NAME"`, "0")+scheduled("a",
		`name = "<|a>"; schedule = "<0 9 * * *|cron(0 9 * * ? *)>"; scalable_target_action { min_capacity = <-1|0> }`)+
		scheduled("b", `name = `+long(256), daily)+scheduled("c", `name = "a<:|->b"`, daily),
	resource("aws_cloudwatch_metric_alarm", `alarm_name = "<|NAME>"; comparison_operator = "GreaterThanThreshold"; evaluation_periods = <0|1>; period = <45|30>`, onCPU,
		`alarm_description = `+long(1024), `alarm_actions = `+topics, `ok_actions = `+topics, `insufficient_data_actions = `+topics,
		`dimensions = {for n in range(<31|30>) : "d${n}" => `+long(1024)+`}`)+
		resource("aws_cloudwatch_metric_alarm.b",
			`alarm_name = `+longName(255)+`; comparison_operator = "GreaterThanThreshold"; evaluation_periods = 1`,
			`metric_query { id = "<M|m>1"; return_data = true; metric { metric_name = "m"; namespace = "n"; stat = "Sum"; period = <90|120> } }`),

	role("ecs", `path = "/<aws-service-role/a|a/>"; description = `+long(1000), `managed_policy_arns = [`+linkedOnly+`]`)+
		resource("aws_iam_policy", `name = "NAME"; path = "<|/>a/"; description = `+long(1000)+`; policy = `+anyPolicy)+
		resource("aws_iam_instance_profile", `name = "NAME"; path = "/a<|/>"`),
	role("ecs")+resource("aws_iam_role_policy_attachment", `role = aws_iam_role.it.name; policy_arn = `+linkedOnly),
	role("ecs")+resource("aws_iam_policy_attachment",
		`name = "NAME"; roles = [aws_iam_role.it.name]; policy_arn = "arn:aws:iam::aws:policy/<aws-service-role/AmazonECSServiceRolePolicy|ReadOnlyAccess>"`),

	resource("aws_cloudwatch_log_group", `name = "NAME<:|/>a"; kms_key_id = "<|arn:aws:kms:us-west-2:123456789012:key/>1"`)+
		resource("aws_cloudwatch_log_group.b", `name_prefix = "NAME<:|->"`),
	logGroup+stream("a", `"<|a>"`)+stream("b", long(512))+stream("c", `"a<:|/>b"`),
	resource("aws_ecr_repository", `name = "<|NAME>"`)+resource("aws_ecr_repository.b", `name = "<b|NAME-b>"`)+
		resource("aws_ecr_repository.c", `name = "NAME/<C|c>"`),
	parameter("a", `name = "<|NAME>"; value = "v"; description = `+long(1024))+parameter("b", `name = "<|/>NAME/b"; value = "v"`)+
		parameter("c", `name = "/<aws|NAME>/c"; value = "v"`),
	role("lambda")+resource("aws_lambda_function",
		`function_name = "NAME<.|->f"; role = aws_iam_role.it.<name|arn>; package_type = "Image"; description = `+long(256),
		`image_uri = "<public.ecr.aws|123456789012.dkr.ecr.us-west-2.amazonaws.com>/f:1"`),
	function("")+resource("aws_lambda_permission",
		`function_name = aws_lambda_function.it.function_name; action = "<|lambda:>InvokeFunction"; principal = "sns<|.amazonaws.com>"`,
		`source_account = "123<|456789012>"; source_arn = "<|arn:aws:sns:us-west-2:123456789012:>topic"; <qualifier = "$LATEST"|>`),
)

// each gives cases of one rule, whose findings may point anywhere.
func each(rule string, sources ...string) (all []ruleCase) {
	for _, source := range sources {
		all = append(all, ruleCase{rule: rule, source: source})
	}
	return all
}

// checkEveryBoundHasACase is given what the tripping cases found.
func checkEveryBoundHasACase(t *testing.T, found []diagnostic) {
	for _, row := range boundRows() {
		for _, b := range row.bounds {
			trips := func(d diagnostic) bool {
				ofRow := slices.ContainsFunc(row.types, func(name string) bool { return strings.Contains(d.Address, "."+name+".") })
				return ofRow && strings.HasPrefix(d.Detail, b.Path+" must "+b.Must+".")
			}
			if !slices.ContainsFunc(found, trips) {
				t.Errorf("no case breaks the bound of %s that %s must %s", row.types[0], b.Path, b.Must)
			}
		}
	}
}

// boundRow is a list of bounds, with all the types that have it.
type boundRow struct {
	types  []string
	bounds []checks.Bound
}

func boundRows() (rows []boundRow) {
	for _, declared := range aws.NativeTypes() {
		name := declared.Names()[0]
		bounds := checks.Bounds()[name]
		if _, managed := declared.(native.Managed); !managed || bounds == nil {
			continue
		}
		if i := slices.IndexFunc(rows, func(row boundRow) bool { return &row.bounds[0] == &bounds[0] }); i >= 0 {
			rows[i].types = append(rows[i].types, name)
		} else {
			rows = append(rows, boundRow{[]string{name}, bounds})
		}
	}
	return rows
}

func TestLimitsCoverEveryNameAndEveryTaggedType(t *testing.T) {
	tagRule := allRules()[slices.IndexFunc(allRules(), func(r checks.Rule) bool { return r.Name == "tag-limits" })]
	for _, declared := range aws.NativeTypes() {
		if _, managed := declared.(native.Managed); !managed {
			continue
		}
		for _, name := range declared.Names() {
			if tagged := declared.Schema().Block.Has("tags_all"); tagged != slices.Contains(tagRule.Types, name) {
				t.Errorf("%s: has tags is %t, and tag-limits does not agree", name, tagged)
			}
			if len(checks.Bounds()[name]) != len(checks.Bounds()[declared.Names()[0]]) {
				t.Errorf("%s lacks the bounds of %s", name, declared.Names()[0])
			}
		}
	}
}
