package facts

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/facts/attr"
	"berth/internal/aws/facts/link"
	"berth/internal/aws/services/ecs/containers"
	"berth/internal/provider/relate"
)

// part is one part of an identity; empty if it is not known.
type part func(*relate.Object) string

func spelled(name string, canonical func(string) string) part {
	return func(o *relate.Object) string {
		value := attr.Of(o).Get(name)
		if n, isNumber := value.Int(); isNumber {
			return fmt.Sprint(n)
		}
		return canonical(value.Text())
	}
}

func text(name string) part { return spelled(name, func(s string) string { return s }) }

// optional is a part that may be absent, but not unknown.
func optional(name string) part {
	return func(o *relate.Object) string {
		if value := attr.Of(o).Get(name); !value.Unknown() {
			return "=" + value.Text()
		}
		return ""
	}
}

func identity(kind string, parts ...part) func(*relate.Object) string {
	return func(o *relate.Object) string {
		known := make([]string, len(parts))
		for i, read := range parts {
			if known[i] = read(o); known[i] == "" {
				return ""
			}
		}
		return fmt.Sprintf("%s %q", kind, known)
	}
}

var types = sync.OnceValue(typeFacts)

func typeFacts() map[string]relate.TypeFacts {
	region, name, iamName, role := link.Region, text("name"), spelled("name", link.IAMName), spelled("role", link.IAMName)
	all := map[string]relate.TypeFacts{
		"aws_iam_role":                   {Identity: identity("role", iamName), Shareable: true},
		"aws_iam_policy":                 {Identity: identity("policy", iamName), Shareable: true},
		"aws_iam_instance_profile":       {Identity: identity("instance profile", iamName), Shareable: true},
		"aws_iam_role_policy":            {Identity: identity("role policy", role, iamName), Shareable: true, Overwrites: true},
		"aws_iam_role_policy_attachment": {Identity: identity("attachment", role, text("policy_arn")), Shareable: true, Overwrites: true},
		"aws_cloudwatch_log_group":       {Identity: identity("log group", region, name), Shareable: true},
		"aws_lambda_permission": {
			Identity: identity("permission", region, spelled("function_name", link.FunctionName), optional("qualifier"), text("statement_id")), Shareable: true,
		},

		"aws_ecs_cluster":                    {Identity: identity("cluster", region, name), Shareable: true, Overwrites: true, Revivable: true},
		"aws_ecs_cluster_capacity_providers": {Identity: identity("cluster providers", region, spelled("cluster_name", link.Short)), Shareable: true, Overwrites: true},
		"aws_ecs_capacity_provider":          {Identity: identity("capacity provider", region, name), Held: true},
		"aws_ecs_service":                    {Identity: identity("service", region, link.ServiceID), Revivable: true, Await: servicePatience, Prerequisites: servicePrerequisites},
		"aws_ecs_task_definition":            {Revivable: true, Held: true, Document: containersByName},

		"aws_appautoscaling_target":           {Identity: identity("scaling target", region, link.ScalingID), Overwrites: true, Revivable: true},
		"aws_appautoscaling_policy":           {Identity: identity("scaling policy", region, link.ScalingID, name), Overwrites: true, Revivable: true},
		"aws_appautoscaling_scheduled_action": {Identity: identity("scheduled action", region, link.ScalingID, name), Overwrites: true, Revivable: true},
		"aws_autoscaling_group":               {Identity: identity("autoscaling group", region, name)},
		"aws_autoscaling_policy":              {Identity: identity("group policy", region, text("autoscaling_group_name"), name), Overwrites: true},
		"aws_launch_template":                 {Identity: identity("launch template", region, name)},
		"aws_launch_configuration":            {Identity: identity("launch configuration", region, name), Held: true},
		"aws_key_pair":                        {Identity: identity("key pair", region, text("key_name"))},

		"aws_elb":              {Identity: identity("classic balancer", region, name), Overwrites: true},
		"aws_security_group":   {Identity: identity("security group", text("vpc_id"), spelled("name", strings.ToLower)), Held: true},
		"aws_subnet":           {Identity: identity("subnet", text("vpc_id"), text("cidr_block")), Slot: "cidr_block", Held: true},
		"aws_internet_gateway": {Identity: identity("gateway", text("vpc_id")), Slot: "vpc_id"},
		"aws_route": {Identity: identity("route", text("route_table_id"),
			optional("destination_cidr_block"), optional("destination_ipv6_cidr_block"), optional("destination_prefix_list_id"))},

		"aws_ec2_managed_prefix_list": {Held: true},

		"aws_cloudwatch_log_stream":   {Identity: identity("log stream", region, text("log_group_name"), name)},
		"aws_cloudwatch_metric_alarm": {Identity: identity("alarm", region, text("alarm_name")), Overwrites: true},
		"aws_ecr_repository":          {Identity: identity("repository", region, name)},
		"aws_ecr_lifecycle_policy":    {Identity: identity("lifecycle policy", region, text("repository")), Overwrites: true},
		"aws_lambda_function":         {Identity: identity("function", region, spelled("function_name", link.FunctionName))},
		"aws_ssm_parameter":           {Identity: identity("parameter", region, name, notOverwriting)},
	}
	for _, aliased := range []struct {
		types []string
		facts relate.TypeFacts
	}{
		{link.Balancers, relate.TypeFacts{Identity: identity("balancer", region, name), Overwrites: true}},
		{link.TargetGroups, relate.TypeFacts{Identity: identity("target group", region, name), Overwrites: true, Held: true}},
		{link.Listeners, relate.TypeFacts{Identity: identity("listener", text("load_balancer_arn"), text("port")), Slot: "port", Overwrites: true}},
		{link.ListenerRules, relate.TypeFacts{Identity: identity("listener rule", text("listener_arn"), text("priority")), Slot: "priority", Trades: true}},
	} {
		for _, typeName := range aliased.types {
			all[typeName] = aliased.facts
		}
	}
	markTrafficCarriers(all)
	markUploads(all)
	for typeName, movable := range movables() {
		facts := all[typeName]
		facts.Movable = movable
		all[typeName] = facts
	}
	for typeName, others := range consulted() {
		facts := all[typeName]
		facts.Consults = others
		all[typeName] = facts
	}
	for _, typeName := range needNoHealth {
		facts := all[typeName]
		facts.NeedsNoHealth = true
		all[typeName] = facts
	}
	return all
}

// notOverwriting leaves a parameter that asks to overwrite with no identity, since it has said what it wants.
func notOverwriting(o *relate.Object) string {
	if attr.Of(o).Get("overwrite").True() {
		return ""
	}
	return "new"
}

// containersByName keys containers and their variables by name, and leaves out what is at its default.
func containersByName(task cty.Value, attribute, text string) (string, bool) {
	definitions, err := containers.Parse(text)
	if attribute != "container_definitions" || err != nil {
		return "", false
	}
	canonical, err := json.Marshal(definitions.Canonical(ecstypes.NetworkMode(attr.Value{Value: task}.Get("network_mode").Text())))
	return string(canonical), err == nil
}
