// Package link lists the arguments by which one AWS object names another, and each one's spellings.
package link

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"berth/internal/aws/facts/attr"
	"berth/internal/provider/relate"
)

// The types that have more than one name, or that are often needed together.
var (
	Services        = []string{"aws_ecs_service"}
	TaskDefinitions = []string{"aws_ecs_task_definition"}
	Balancers       = []string{"aws_lb", "aws_alb"}
	TargetGroups    = []string{"aws_lb_target_group", "aws_alb_target_group"}
	Listeners       = []string{"aws_lb_listener", "aws_alb_listener"}
	ListenerRules   = []string{"aws_lb_listener_rule", "aws_alb_listener_rule"}
	Groups          = []string{"aws_autoscaling_group"}
	SecurityGroups  = []string{"aws_security_group", "aws_default_security_group"}
	GroupRules      = []string{"aws_vpc_security_group_ingress_rule", "aws_vpc_security_group_egress_rule"}
	Launchers       = []string{"aws_launch_template", "aws_launch_configuration"}

	CapacityProviders = []string{"aws_ecs_capacity_provider"}
	PrefixLists       = []string{"aws_ec2_managed_prefix_list"}
)

// spelling turns one way to write a name into the canonical one, for an object that holds it.
type spelling func(o *relate.Object, text string) string

func exact(_ *relate.Object, text string) string { return text }
func iam(_ *relate.Object, text string) string   { return IAMName(text) }

// ownPolicy goes by name, which is known before the ARN, and keeps AWS's own policies apart.
func ownPolicy(_ *relate.Object, text string) string {
	if strings.Contains(text, ":aws:policy/") {
		return text
	}
	return IAMName(text)
}

func regional(canonical func(string) string) spelling {
	return func(o *relate.Object, text string) string { return Region(o) + "/" + canonical(text) }
}

func same(text string) string { return text }

// kind is a relate.Kind with the spelling that all links to it share.
type kind struct {
	*relate.Kind
	spell spelling
}

func kindBy(types []string, spell spelling, names func(*relate.Object) []string) kind {
	return kind{&relate.Kind{Types: types, Keys: func(o *relate.Object) (keys []string) {
		for _, name := range names(o) {
			if name != "" {
				keys = append(keys, spell(o, name))
			}
		}
		return keys
	}}, spell}
}

// kindOf is a kind whose objects answer to some of their attributes.
func kindOf(types []string, spell spelling, attributes ...string) kind {
	return kindBy(types, spell, func(o *relate.Object) (names []string) {
		for _, name := range attributes {
			names = append(names, attr.Of(o).Get(name).Text())
		}
		return names
	})
}

func one(typeName string) []string { return []string{typeName} }

var (
	cluster     = kindOf(one("aws_ecs_cluster"), regional(Short), "name")
	role        = kindOf(one("aws_iam_role"), iam, "name")
	policy      = kindOf(one("aws_iam_policy"), ownPolicy, "name")
	profile     = kindOf(one("aws_iam_instance_profile"), iam, "name")
	targetGroup = kindOf(TargetGroups, exact, "arn")
	balancer    = kindOf(Balancers, exact, "arn")
	listener    = kindOf(Listeners, exact, "arn")
	classic     = kindOf(one("aws_elb"), regional(same), "name")
	vpc         = kindOf(one("aws_vpc"), exact, "id")
	subnet      = kindOf(one("aws_subnet"), exact, "id")
	address     = kindOf(one("aws_eip"), exact, "id")
	routeTable  = kindOf(one("aws_route_table"), exact, "id")
	prefixList  = kindOf(PrefixLists, exact, "id")
	gateway     = kindOf(one("aws_internet_gateway"), exact, "id")
	firewall    = kindOf(SecurityGroups, exact, "id")
	group       = kindOf(Groups, regional(Short), "name")
	launcher    = kindOf(Launchers, regional(same), "id", "name")
	provider    = kindOf(CapacityProviders, regional(Short), "name")
	logGroup    = kindOf(one("aws_cloudwatch_log_group"), regional(same), "name")
	function    = kindOf(one("aws_lambda_function"), regional(FunctionName), "function_name")
	repository  = kindOf(one("aws_ecr_repository"), regional(same), "name")
	parameter   = kindOf(one("aws_ssm_parameter"), regional(same), "name")
	service     = kindBy(Services, regional(same), func(o *relate.Object) []string { return one(ServiceID(o)) })
	scalable    = kindBy(one("aws_appautoscaling_target"), regional(same), func(o *relate.Object) []string { return one(ScalingID(o)) })

	// A task definition answers to its family, and to its own revision of it.
	task = kindBy(TaskDefinitions, regional(Short), func(o *relate.Object) []string {
		family := attr.Of(o).Get("family").Text()
		if revision, known := attr.Of(o).Get("revision").Int(); known && family != "" {
			return []string{family, family + ":" + strconv.FormatInt(revision, 10)}
		}
		return one(family)
	})
	family = kindOf(TaskDefinitions, regional(func(text string) string { name, _ := Family(text); return name }), "family")
)

// to is a link whose names are at some paths, all under one top-level argument.
func (k kind) to(from []string, paths ...string) *relate.Link {
	argument, _, _ := strings.Cut(paths[0], ".")
	return k.by(from, argument, func(o *relate.Object) (names []string, unknown bool) {
		for _, path := range paths {
			for _, value := range attr.Of(o).All(strings.Split(path, ".")...) {
				// What the provider will compute for an omitted argument names nothing in the configuration.
				names, unknown = append(names, value.Text()), unknown || value.Unknown() && (attr.Config(o).Null() || !attr.Config(o).Get(argument).Null())
			}
		}
		return names, unknown
	})
}

func (k kind) by(from []string, argument string, names func(*relate.Object) ([]string, bool)) *relate.Link {
	return &relate.Link{From: from, Argument: argument, To: k.Kind, Keys: func(o *relate.Object) (keys []string, unknown bool) {
		written, unknown := names(o)
		for _, name := range written {
			if name != "" {
				keys = append(keys, k.spell(o, name))
			}
		}
		return keys, unknown
	}}
}

func single(name string) ([]string, bool) { return one(name), name == "" }

// ECS.
var (
	ServiceCluster = cluster.by(Services, "cluster", func(o *relate.Object) ([]string, bool) { return single(ClusterName(o)) })
	// ServiceTask also leads to the whole family if that is what is written, since state may spell it with a revision.
	ServiceTask = task.by(Services, "task_definition", func(o *relate.Object) ([]string, bool) {
		value := attr.Of(o).Get("task_definition")
		if own, _ := Family(value.Text()); own == Short(attr.Config(o).Get("task_definition").Text()) {
			return []string{value.Text(), own}, value.Unknown()
		}
		return one(value.Text()), value.Unknown()
	})
	ServiceFamily = family.to(Services, "task_definition")
	// ServiceWrittenFamily leads where the configuration does, also if the service stays on another revision.
	ServiceWrittenFamily = family.by(Services, "task_definition", func(o *relate.Object) ([]string, bool) {
		written := attr.Config(o).Get("task_definition")
		return one(written.Text()), written.Unknown()
	})
	ServiceRole = role.to(Services, "iam_role")
	// ServiceLinkedRole leads to what the ARN of ECS's own role may be read or built from.
	ServiceLinkedRole  = kindOf([]string{"aws_iam_service_linked_role", "data.aws_iam_role", "data.aws_caller_identity", "data.aws_partition"}, exact).to(Services, "iam_role")
	ServiceTargetGroup = targetGroup.to(Services, "load_balancer.target_group_arn", "load_balancer.advanced_configuration.alternate_target_group_arn")
	ServiceClassic     = classic.to(Services, "load_balancer.elb_name")
	ServiceSubnet      = subnet.to(Services, "network_configuration.subnets")
	ServiceFirewall    = firewall.to(Services, "network_configuration.security_groups")
	ServiceProvider    = provider.to(Services, "capacity_provider_strategy.capacity_provider")
	TaskRole           = role.to(TaskDefinitions, "task_role_arn")
	TaskExecutionRole  = role.to(TaskDefinitions, "execution_role_arn")
	TaskLogGroup       = logGroup.by(TaskDefinitions, "container_definitions", func(o *relate.Object) (names []string, unknown bool) {
		for _, container := range Containers(o) {
			if container.LogConfiguration != nil {
				names = append(names, container.LogConfiguration.Options["awslogs-group"])
			}
		}
		return names, attr.Of(o).Get("container_definitions").Unknown()
	})
	AssociationCluster  = cluster.to(one("aws_ecs_cluster_capacity_providers"), "cluster_name")
	AssociationProvider = provider.to(one("aws_ecs_cluster_capacity_providers"), "capacity_providers")
	ProviderGroup       = group.to(CapacityProviders, "auto_scaling_group_provider.auto_scaling_group_arn")
)

// IAM.
var (
	GrantRole        = role.to([]string{"aws_iam_role_policy", "aws_iam_role_policy_attachment"}, "role")
	BulkGrantRole    = role.to(one("aws_iam_policy_attachment"), "roles")
	AttachmentPolicy = policy.to([]string{"aws_iam_role_policy_attachment", "aws_iam_policy_attachment"}, "policy_arn")
	ProfileRole      = role.to(one("aws_iam_instance_profile"), "role")
)

// Roles are all the links by which an object has AWS act with a role. Profiles are those that go through an instance profile.
var (
	Roles = []*relate.Link{
		ServiceRole, TaskRole, TaskExecutionRole, FunctionRole,
		role.to(Services, "load_balancer.advanced_configuration.role_arn"),
		role.to(Services, "deployment_configuration.lifecycle_hook.role_arn"),
		role.to(Services, "service_connect_configuration.service.tls.role_arn"),
		role.to(Services, "volume_configuration.managed_ebs_volume.role_arn"),
		role.to(Services, "vpc_lattice_configurations.role_arn"),
		role.to(CapacityProviders, "managed_instances_provider.infrastructure_role_arn"),
		role.to(Groups, "initial_lifecycle_hook.role_arn"),
		role.to(one("aws_appautoscaling_target"), "role_arn"),
	}
	Profiles = []*relate.Link{
		TemplateProfile, ConfigurationProfile,
		profile.to(CapacityProviders, "managed_instances_provider.instance_launch_template.ec2_instance_profile_arn"),
	}
)

// Load balancing.
var (
	ListenerTargetGroup = targetGroup.to(Listeners, "default_action.target_group_arn", "default_action.forward.target_group.arn")
	RuleTargetGroup     = targetGroup.to(ListenerRules, "action.target_group_arn", "action.forward.target_group.arn")
	ListenerBalancer    = balancer.to(Listeners, "load_balancer_arn")
	RuleListener        = listener.to(ListenerRules, "listener_arn")
	TargetGroupVPC      = vpc.to(TargetGroups, "vpc_id")
	BalancerSubnet      = subnet.to(append(one("aws_elb"), Balancers...), "subnets")
	BalancerMapping     = subnet.to(Balancers, "subnet_mapping.subnet_id")
	BalancerAddress     = address.to(Balancers, "subnet_mapping.allocation_id")
	BalancerFirewall    = firewall.to(append(one("aws_elb"), Balancers...), "security_groups")
)

// Network.
var (
	SubnetVPC         = vpc.to(one("aws_subnet"), "vpc_id")
	FirewallVPC       = vpc.to(SecurityGroups, "vpc_id")
	GatewayVPC        = vpc.to([]string{"aws_internet_gateway", "aws_internet_gateway_attachment"}, "vpc_id")
	TableVPC          = vpc.to(one("aws_route_table"), "vpc_id")
	RouteGateway      = gateway.to(one("aws_route"), "gateway_id")
	TableGateway      = gateway.to(one("aws_route_table"), "route.gateway_id")
	NATSubnet         = subnet.to(one("aws_nat_gateway"), "subnet_id")
	RouteTable        = routeTable.to([]string{"aws_route", "aws_route_table_association"}, "route_table_id")
	AssociationSubnet = subnet.to(one("aws_route_table_association"), "subnet_id")
	RuleFirewall      = firewall.to(append(one("aws_security_group_rule"), GroupRules...), "security_group_id")
	RulePeer          = firewall.to(GroupRules, "referenced_security_group_id")
	RulePrefixLists   = []*relate.Link{prefixList.to(one("aws_security_group_rule"), "prefix_list_ids"), prefixList.to(GroupRules, "prefix_list_id")}
	IngressPeer       = firewall.to(SecurityGroups, "ingress.security_groups")
	EgressPeer        = firewall.to(SecurityGroups, "egress.security_groups")
)

// Capacity.
var (
	GroupTemplate      = launcher.to(Groups, "launch_template.id", "launch_template.name")
	GroupConfiguration = launcher.to(Groups, "launch_configuration")
	GroupMixed         = launcher.to(Groups, "mixed_instances_policy.launch_template.launch_template_specification.launch_template_id",
		"mixed_instances_policy.launch_template.launch_template_specification.launch_template_name")
	GroupTargetGroup     = targetGroup.to(Groups, "target_group_arns")
	PolicyGroup          = group.to(one("aws_autoscaling_policy"), "autoscaling_group_name")
	ScheduleGroup        = group.to(one("aws_autoscaling_schedule"), "autoscaling_group_name")
	TemplateProfile      = profile.to(one("aws_launch_template"), "iam_instance_profile.name", "iam_instance_profile.arn")
	ConfigurationProfile = profile.to(one("aws_launch_configuration"), "iam_instance_profile")
	LauncherCluster      = cluster.by(Launchers, "user_data", func(o *relate.Object) ([]string, bool) {
		name, opaque := ClusterInUserData(o)
		return one(name), opaque
	})
	TargetService = service.to(one("aws_appautoscaling_target"), "resource_id")
	// TargetNamesake leads to the services of that name in any cluster.
	TargetNamesake = kindOf(Services, regional(path.Base), "name").to(one("aws_appautoscaling_target"), "resource_id")
	ScalerTarget   = scalable.by([]string{"aws_appautoscaling_policy", "aws_appautoscaling_scheduled_action"}, "resource_id",
		func(o *relate.Object) ([]string, bool) { return single(ScalingID(o)) })
)

// Around them.
var (
	StreamGroup         = logGroup.to(one("aws_cloudwatch_log_stream"), "log_group_name")
	PermissionFunction  = function.to(one("aws_lambda_permission"), "function_name")
	FunctionRole        = role.to(one("aws_lambda_function"), "role")
	LifecycleRepository = repository.to(one("aws_ecr_lifecycle_policy"), "repository")
)

// Lookups are the links by which a data source names something that a plan may make.
var Lookups = []*relate.Link{
	task.to([]string{"data.aws_ecs_task_definition", "data.aws_ecs_container_definition"}, "task_definition"),
	cluster.to(one("data.aws_ecs_cluster"), "cluster_name"),
	service.by(one("data.aws_ecs_service"), "service_name", func(o *relate.Object) ([]string, bool) {
		return one(Join("service", Short(attr.Of(o).Get("cluster_arn").Text()), attr.Of(o).Get("service_name").Text())), false
	}),
	role.to(one("data.aws_iam_role"), "name"),
	kindOf(one("aws_iam_policy"), iam, "name").to(one("data.aws_iam_policy"), "name"),
	kindOf(Balancers, regional(same), "name").to([]string{"data.aws_lb", "data.aws_alb"}, "name"),
	kindOf(TargetGroups, regional(same), "name").to([]string{"data.aws_lb_target_group", "data.aws_alb_target_group"}, "name"),
	repository.to(one("data.aws_ecr_repository"), "name"),
	parameter.to(one("data.aws_ssm_parameter"), "name"),
	logGroup.to(one("data.aws_cloudwatch_log_group"), "name"),
}

// Follow lists what any of the links of any of the objects may point at.
func Follow(w *relate.World, objects []*relate.Object, links ...*relate.Link) (targets []*relate.Object) {
	for _, o := range objects {
		for _, l := range links {
			if slices.Contains(l.From, o.Type) {
				found, _ := w.Targets(o, l)
				targets = append(targets, found...)
			}
		}
	}
	return targets
}

// Fellows lists the objects whose links theirs may point where the link mine of any of the objects does.
func Fellows(w *relate.World, objects []*relate.Object, mine *relate.Link, theirs ...*relate.Link) (fellows []*relate.Object) {
	for _, o := range objects {
		for _, l := range theirs {
			if slices.Contains(mine.From, o.Type) {
				fellows = append(fellows, w.Fellows(o, mine, l)...)
			}
		}
	}
	return fellows
}
