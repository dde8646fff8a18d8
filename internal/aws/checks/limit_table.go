package checks

import (
	"encoding/base64"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"berth/internal/aws/attr"
	"berth/internal/aws/catalog"
	"berth/internal/aws/native"
)

// bounds holds the limits that AWS's API models and documentation give, where a type's schema does not state them.
// Quotas that an account can have raised do not belong here.
var bounds = withAliases(map[string][]Bound{
	"aws_ecs_cluster": {among("setting.value", "enabled", "enhanced", "disabled")},
	"aws_ecs_capacity_provider": {
		satisfying("name", "not start with aws, ecs or fargate", func(name string) bool { return !hasPrefix(name, "aws", "ecs", "fargate") }),
	},
	"aws_ecs_service": {
		between("desired_count", 0, 5000), atLeast(maximumPercent, 100), between(minimumPercent, 0, 100),
		notEmpty("network_configuration.subnets"),
	},

	"aws_lb": {atMostEntries("security_groups", 5)},
	"aws_lb_target_group": {
		matching("protocol_version", "be HTTP1, HTTP2 or GRPC", `(?i)HTTP1|HTTP2|GRPC`),
		matching("health_check.path", "start with a slash, and hold no spaces", `/\S*`), atMostCharacters("health_check.path", 1024),
		between("health_check.port", 1, 65535).or("traffic-port"),
		between("deregistration_delay", 0, 3600), between("slow_start", 30, 900).or("0"),
		atLeast("target_group_health.dns_failover.minimum_healthy_targets_count", 1).or("off"),
		between("target_group_health.dns_failover.minimum_healthy_targets_percentage", 1, 100).or("off"),
		atLeast("target_group_health.unhealthy_state_routing.minimum_healthy_targets_count", 1),
		between("target_group_health.unhealthy_state_routing.minimum_healthy_targets_percentage", 1, 100).or("off"),
	},
	"aws_lb_listener": append(actionBounds("default_action"),
		certificateARN("certificate_arn"), matching("ssl_policy", "start with ELBSecurityPolicy-", `ELBSecurityPolicy-.+`)),
	"aws_lb_listener_rule": append(actionBounds("action"),
		satisfying("condition.source_ip.values", "be address ranges such as 10.0.0.0/16",
			func(text string) bool { return span(text).IsValid() })),
	"aws_lb_listener_certificate": {certificateARN("certificate_arn")},
	"aws_elb": {
		atMostEntries("security_groups", 5), between("connection_draining_timeout", 1, 3600).or("0"),
		certificateARN("listener.ssl_certificate_id"),
		matching("health_check.target", "be like TCP:80, SSL:443, HTTP:80/path or HTTPS:443/path", `(?i)(TCP|SSL):\d{1,5}|HTTPS?:\d{1,5}/\S*`),
	},

	"aws_vpc":    {networkRange("cidr_block")},
	"aws_subnet": {networkRange("cidr_block"), ipv6("ipv6_cidr_block")},
	"aws_security_group": append(inlineRuleBounds(),
		groupText("name"), groupText("name_prefix"), groupText("description"),
		satisfying("name", "not be default", func(name string) bool { return !strings.EqualFold(name, "default") })),
	"aws_default_security_group":          inlineRuleBounds(),
	"aws_security_group_rule":             {groupText("description"), ipv4("cidr_blocks"), ipv6("ipv6_cidr_blocks")},
	"aws_vpc_security_group_ingress_rule": {groupText("description"), ipv4("cidr_ipv4"), ipv6("cidr_ipv6")},
	"aws_route":                           {ipv4("destination_cidr_block"), ipv6("destination_ipv6_cidr_block")},
	"aws_route_table":                     {ipv4("route.cidr_block"), ipv6("route.ipv6_cidr_block")},
	"aws_default_network_acl": {
		ipv4("ingress.cidr_block"), ipv6("ingress.ipv6_cidr_block"), ipv4("egress.cidr_block"), ipv6("egress.ipv6_cidr_block"),
	},

	"aws_launch_template": {
		matching("name", "be 3 to 128 letters, digits and ()./_-", `[\w()./-]{3,128}`),
		matching("name_prefix", "be at most 102 letters, digits and ()./_-", `[\w()./-]{1,102}`),
		atMostCharacters("description", 255), userData("user_data"),
	},
	"aws_launch_configuration": {atMostCharacters("name", 255), atMostCharacters("name_prefix", 255-native.GeneratedLength),
		userData("user_data_base64")},
	"aws_key_pair": {
		atMostCharacters("key_name", 255), atMostCharacters("key_name_prefix", 255-native.GeneratedLength),
		satisfying("public_key", "be an RSA or ED25519 public key", isPublicKey),
	},
	"aws_autoscaling_group": {
		atMostCharacters("name", 255), atMostCharacters("name_prefix", 255-native.GeneratedLength), atLeast("min_size", 0),
		matching("health_check_type", "be EC2, ELB, EBS or VPC_LATTICE, or several with commas between", `((EC2|ELB|EBS|VPC_LATTICE)(, ?|$))+`),
		between("max_instance_lifetime", 86400, 31536000).or("0"),
		notEmpty("tag.key"), atMostCharacters("tag.key", 128), atMostCharacters("tag.value", 256),
		satisfying("tag.key", "not start with aws:", func(key string) bool { return !strings.HasPrefix(key, "aws:") }),
		among("suspended_processes", "Launch", "Terminate", "AddToLoadBalancer", "AlarmNotification", "AZRebalance",
			"HealthCheck", "InstanceRefresh", "ReplaceUnhealthy", "ScheduledActions"),
		matching("enabled_metrics", "be metrics of a group, such as GroupMinSize or GroupInServiceInstances",
			`(Group|WarmPool|GroupAndWarmPool)(MinSize|MaxSize|(Desired|InService|Pending|Standby|Terminating|Total|Warmed)(Retained)?(Capacity|Instances))`),
	},
	"aws_autoscaling_policy": {atMostEntries("step_adjustment", 20)},

	"aws_appautoscaling_target": {atLeast("min_capacity", 0)},
	"aws_appautoscaling_policy": {notEmpty("name"), atMostCharacters("name", 256)},
	"aws_appautoscaling_scheduled_action": {
		notEmpty("name"), atMostCharacters("name", 256),
		matching("name", "hold no colon, slash or bar, and no space at either end", `[^:/| ]([^:/|]*[^:/| ])?`),
		matching("schedule", "be like at(2030-01-31T09:00:00), rate(5 minutes) or cron(0 9 * * ? *)",
			`at\(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\)|rate\(\d+ ?(minute|hour|day)s?\)|cron\(\s*\S+(\s+\S+){4,6}\s*\)`),
		atLeast("scalable_target_action.min_capacity", 0),
	},
	"aws_cloudwatch_metric_alarm": {
		notEmpty("alarm_name"), atMostCharacters("alarm_name", 255), atMostCharacters("alarm_description", 1024),
		atLeast("evaluation_periods", 1),
		period("period"), period("metric_query.metric.period"), atMostEntries("dimensions", 30), atMostCharacters("dimensions", 1024),
		anARN("alarm_actions"), anARN("ok_actions"), anARN("insufficient_data_actions"),
		atMostEntries("alarm_actions", 5), atMostEntries("ok_actions", 5), atMostEntries("insufficient_data_actions", 5),
		matching("metric_query.id", "be a small letter, then letters, digits and underscores", `[a-z]\w*`),
	},

	"aws_iam_role": {
		iamPath(), atMostCharacters("description", 1000),
		satisfying("path", "not start with /aws-service-role/",
			func(path string) bool { return !strings.HasPrefix(path, "/aws-service-role/") }),
		attachable("managed_policy_arns"),
	},
	"aws_iam_policy":                 {iamPath(), atMostCharacters("description", 1000)},
	"aws_iam_instance_profile":       {iamPath()},
	"aws_iam_role_policy_attachment": {attachable("policy_arn")},
	"aws_iam_policy_attachment":      {attachable("policy_arn")},

	logGroup: {logGroupName("name"), logGroupName("name_prefix"), anARN("kms_key_id")},
	"aws_cloudwatch_log_stream": {
		notEmpty("name"), atMostCharacters("name", 512), matching("name", "hold no colon or asterisk", `[^:*]*`),
	},
	"aws_ecr_repository": {
		notEmpty("name"), matching("name", "have 2 to 256 characters", `.{2,256}`),
		matching("name", "be small letters and digits, with a period, underscore, hyphen or slash between them",
			`[a-z0-9]+((\.|__?|-+|/)[a-z0-9]+)*`),
	},
	"aws_ssm_parameter": {
		notEmpty("name"), atMostCharacters("description", 1024),
		matching("name", "be letters, digits and _.-, or a slash before each of at most 15 such parts", `arn:.+|[\w.-]+|(/[\w.-]+){1,15}`),
		satisfying("name", "not start with aws or ssm",
			func(name string) bool { return !hasPrefix(strings.TrimPrefix(name, "/"), "aws", "ssm") }),
	},
	"aws_lambda_function": {
		matching("function_name", "be at most 64 letters, digits, underscores and hyphens, or an ARN", `(.+:)?[\w-]{1,64}`),
		matching("role", "be the ARN of a role", `arn:[\w-]*:iam::\d{12}:role/.+`), atMostCharacters("description", 256),
		matching("image_uri", "be an image in a private ECR repository", `\d{12}\.dkr[.-]ecr.+/.+`),
	},
	"aws_lambda_permission": {
		matching("action", "be an action of Lambda, such as lambda:InvokeFunction", `lambda:([a-zA-Z]+|\*)|\*`),
		matching("principal", "be a service's domain, an account's id, an ARN or an asterisk", `\*|\d{12}|arn:.+|.+\..+`),
		matching("source_account", "be an account's 12 digits", `\d{12}`), anARN("source_arn"),
		satisfying("qualifier", "not be $LATEST", func(qualifier string) bool { return qualifier != "$LATEST" }),
	},
})

// withAliases gives the aliases of a type its bounds, and egress rules those of ingress rules.
func withAliases(table map[string][]Bound) map[string][]Bound {
	table["aws_vpc_security_group_egress_rule"] = table["aws_vpc_security_group_ingress_rule"]
	for name, bounds := range maps.Clone(table) {
		for _, alias := range catalog.Of(name).Names {
			table[alias] = bounds
		}
	}
	return table
}

// hasPrefix ignores case.
func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(text), prefix) })
}

func anARN(path string) Bound { return matching(path, "be an ARN", `arn:([^:]*:){4}.*`) }

func certificateARN(path string) Bound {
	return matching(path, "be the ARN of a certificate in ACM or IAM", `arn:[\w-]+:(acm:[\w-]+:\d{12}:|iam::\d{12}:server-)certificate/.+`)
}

func actionBounds(actions string) []Bound {
	return []Bound{
		matching(actions+".redirect.path", "start with a slash", `/.*`),
		matching(actions+".fixed_response.status_code", "be 2XX, 4XX or 5XX", `[245]\d\d`),
		atMostCharacters(actions+".fixed_response.message_body", 1024),
	}
}

// span is an address range; an invalid one, which overlaps nothing, if the text is none.
func span(text string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(text)
	return prefix
}

func ipv4(path string) Bound {
	return satisfying(path, "be IPv4", func(text string) bool { return span(text).Addr().Is4() })
}

func ipv6(path string) Bound {
	return satisfying(path, "be IPv6", func(text string) bool { return span(text).Addr().Is6() })
}

func networkRange(path string) Bound {
	return satisfying(path, "be an IPv4 range from /16 to /28", func(text string) bool {
		return span(text).Addr().Is4() && span(text).Bits() >= 16 && span(text).Bits() <= 28
	})
}

func groupText(path string) Bound {
	return matching(path, "be at most 255 ASCII letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*", `[\w .:/()#,@\[\]+=&;{}!$*-]{0,255}`)
}

func inlineRuleBounds() (all []Bound) {
	for _, direction := range []string{"ingress", "egress"} {
		all = append(all, groupText(direction+".description"), ipv4(direction+".cidr_blocks"), ipv6(direction+".ipv6_cidr_blocks"))
	}
	return all
}

func userData(path string) Bound {
	return satisfying(path, "hold at most 16384 bytes, which base64gzip() may help with", func(text string) bool {
		decoded, _ := base64.StdEncoding.DecodeString(text) // The schema refuses what is not Base64.
		return len(decoded) <= 16384
	})
}

// isPublicKey lets the other formats that EC2 reads pass unseen: SSH2, PEM and bare Base64.
func isPublicKey(text string) bool {
	if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text)); err == nil {
		return key.Type() == ssh.KeyAlgoRSA || key.Type() == ssh.KeyAlgoED25519
	}
	_, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	return err == nil || strings.Contains(text, "BEGIN ")
}

func period(path string) Bound {
	return Bound{Path: path, Must: "be 10, 20, 30 or a multiple of 60", holds: func(v attr.Value) bool {
		seconds, _ := v.Int()
		return seconds >= 0 && (seconds%60 == 0 || seconds <= 30 && seconds%10 == 0)
	}}
}

func iamPath() Bound {
	return matching("path", "start and end with a slash, and be at most 512 ASCII characters with no spaces", `/([!-~]{1,510}/)?`)
}

func attachable(path string) Bound {
	return satisfying(path, "not be a policy that AWS keeps for service-linked roles", func(arn string) bool {
		return !strings.Contains(arn, ":aws:policy/aws-service-role/")
	})
}

func logGroupName(path string) Bound {
	return matching(path, "be letters, digits and _-/.#", `[\w./#-]+`)
}
