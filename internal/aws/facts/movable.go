package facts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/facts/attr"
	"berth/internal/aws/facts/link"
	"berth/internal/aws/services/ecs/containers"
	"berth/internal/provider/relate"
)

// These are the arguments that AWS or a pipeline moves on purpose. The functions in keep.go say when.
var (
	desiredCount    = relate.Movable{Argument: "desired_count", KeptIfOmitted: true}
	revision        = relate.Movable{Argument: "task_definition", Split: splitRevision}
	images          = relate.Movable{Argument: "container_definitions", Split: splitImages, Join: joinImages}
	minCapacity     = relate.Movable{Argument: "min_capacity"}
	maxCapacity     = relate.Movable{Argument: "max_capacity"}
	desiredCapacity = relate.Movable{Argument: "desired_capacity"}
	minSize         = relate.Movable{Argument: "min_size"}
	maxSize         = relate.Movable{Argument: "max_size"}
	clusterList     = relate.Movable{Argument: "capacity_providers", Split: splitNames, Join: joinNames}
	listenerForward = relate.Movable{Argument: "default_action", Split: splitForward, Join: joinForward, Guarded: true}
	ruleForward     = relate.Movable{Argument: "action", Split: splitForward, Join: joinForward, Guarded: true}
	serviceTargets  = block("load_balancer", "target_group_arn", "elb_name", "container_name", "container_port",
		"advanced_configuration.alternate_target_group_arn", "advanced_configuration.production_listener_rule",
		"advanced_configuration.test_listener_rule", "advanced_configuration.role_arn")

	// taskSettings are what a deployment gives its tasks, besides their revision.
	taskSettings = []relate.Movable{
		serviceTargets, {Argument: "platform_version"},
		block("network_configuration", "subnets", "security_groups", "assign_public_ip"),
		block("capacity_provider_strategy", "capacity_provider", "base", "weight"),
		block("service_registries", "registry_arn", "container_name", "container_port", "port"),
	}
)

func movables() map[string][]relate.Movable {
	all := map[string][]relate.Movable{
		"aws_ecs_service":                    append([]relate.Movable{desiredCount, revision}, taskSettings...),
		"aws_ecs_task_definition":            {images},
		"aws_ecs_cluster_capacity_providers": {clusterList},
		"aws_appautoscaling_target":          {minCapacity, maxCapacity},
		"aws_autoscaling_group":              {desiredCapacity, minSize, maxSize},
	}
	for _, name := range link.Listeners {
		all[name] = []relate.Movable{listenerForward}
	}
	for _, name := range link.ListenerRules {
		all[name] = []relate.Movable{ruleForward}
	}
	return all
}

// consulted lists, for a type, those whose objects may move its values or run it.
func consulted() map[string][]string {
	all := map[string][]string{
		"aws_ecs_task_definition": link.Services,
		"aws_autoscaling_group":   {"aws_ecs_capacity_provider", "aws_autoscaling_policy", "aws_autoscaling_schedule"},
	}
	for _, name := range slices.Concat(link.Listeners, link.ListenerRules) {
		all[name] = append([]string{"aws_codedeploy_deployment_group"}, link.Services...)
	}
	return all
}

func splitRevision(value cty.Value) relate.Parts {
	return relate.Parts{relate.Whole: link.Short(attr.Value{Value: value}.Text())}
}

func containersIn(value cty.Value) containers.Definitions {
	return link.Containers(&relate.Object{Value: cty.ObjectVal(map[string]cty.Value{"container_definitions": value})})
}

// splitImages gives each container's image under the container's name.
func splitImages(value cty.Value) relate.Parts {
	parts := relate.Parts{}
	for _, container := range containersIn(value) {
		parts[aws.ToString(container.Name)] = aws.ToString(container.Image)
	}
	return parts
}

func joinImages(written, live cty.Value, kept []string) cty.Value {
	definitions, released, changed := containersIn(written), splitImages(live), false
	for i, container := range definitions {
		if name := aws.ToString(container.Name); slices.Contains(kept, name) {
			definitions[i].Image, changed = aws.String(released[name]), true
		}
	}
	if !changed {
		return written
	}
	return cty.StringVal(definitions.JSON())
}

// splitNames makes each name in a set a part of its own.
func splitNames(value cty.Value) relate.Parts {
	parts := relate.Parts{}
	for _, name := range (attr.Value{Value: value}).Each() {
		parts[link.Short(name.Text())] = "listed"
	}
	return parts
}

func joinNames(written, _ cty.Value, kept []string) cty.Value {
	names := written.AsValueSlice()
	for _, name := range kept {
		names = append(names, cty.StringVal(name))
	}
	return cty.SetVal(names)
}

// block is an argument whose blocks move as a whole. Their settings are at the paths, and one that is unset counts as zero.
func block(argument string, paths ...string) relate.Movable {
	return relate.Movable{Argument: argument, Split: func(value cty.Value) relate.Parts {
		var blocks []string
		for _, element := range (attr.Value{Value: value}).Each() {
			var settings []string
			for _, path := range paths {
				for _, setting := range element.All(strings.Split(path, ".")...) {
					if text := settingText(setting); text != "" {
						settings = append(settings, path+"="+text)
					}
				}
			}
			blocks = append(blocks, strings.Join(settings, " "))
		}
		slices.Sort(blocks)
		return relate.Parts{relate.Whole: strings.Join(blocks, "; ")}
	}}
}

func settingText(setting attr.Value) string {
	if number, _ := setting.Int(); number != 0 {
		return fmt.Sprint(number)
	}
	if setting.True() {
		return "true"
	}
	return setting.Text()
}

func isForward(action attr.Value) bool { return action.Get("type").Text() == "forward" }

// weightsOf gives the weight of each target group that some actions forward to, however they spell it.
func weightsOf(actions cty.Value) map[string]int64 {
	weights := map[string]int64{}
	for _, action := range (attr.Value{Value: actions}).Each() {
		if !isForward(action) {
			continue
		}
		for _, group := range action.All("forward", "target_group") {
			weight, set := group.Get("weight").Int()
			if !set {
				weight = 1
			}
			weights[group.Get("arn").Text()] = weight
		}
		if arn := action.Get("target_group_arn").Text(); len(weights) == 0 && arn != "" {
			weights[arn] = 1
		}
	}
	return weights
}

// splitForward has one part: where the traffic goes. All else in the actions is the configuration's.
func splitForward(actions cty.Value) relate.Parts {
	weights := weightsOf(actions)
	if len(weights) == 0 {
		return relate.Parts{}
	}
	return relate.Parts{"forward": fmt.Sprint(weights)} // A map prints in the order of its keys.
}

func joinForward(written, live cty.Value, _ []string) cty.Value {
	liveActions, actions := (attr.Value{Value: live}).Each(), written.AsValueSlice()
	source := liveActions[slices.IndexFunc(liveActions, isForward)]
	for i, action := range actions {
		if !isForward(attr.Value{Value: action}) {
			continue
		}
		attrs := action.AsValueMap()
		own, blockType := (attr.Value{Value: action}).All("forward"), attrs["forward"].Type().ElementType()
		if groups := source.Get("forward", "target_group"); len(groups.Each()) == 0 {
			attrs["target_group_arn"], attrs["forward"] = source.GetAttr("target_group_arn"), cty.ListValEmpty(blockType)
		} else {
			forward := blank(blockType)
			if len(own) > 0 {
				forward = own[0].AsValueMap()
			}
			forward["target_group"] = groups.Value
			attrs["target_group_arn"], attrs["forward"] = cty.NullVal(cty.String), cty.ListVal([]cty.Value{cty.ObjectVal(forward)})
		}
		actions[i] = cty.ObjectVal(attrs)
	}
	if len(actions) == 0 {
		return written
	}
	return cty.ListVal(actions)
}
