package ecs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/attr"
	"berth/internal/aws/services/ecs/containers"
	"berth/internal/aws/spell"
	"berth/internal/provider/relate"
)

// TaskSettings are the arguments of a service that a deployment gives its tasks, besides their revision.
var TaskSettings = []relate.Movable{
	block("load_balancer", "target_group_arn", "elb_name", "container_name", "container_port",
		"advanced_configuration.alternate_target_group_arn", "advanced_configuration.production_listener_rule",
		"advanced_configuration.test_listener_rule", "advanced_configuration.role_arn"),
	{Argument: "platform_version"},
	block("network_configuration", "subnets", "security_groups", "assign_public_ip"),
	block("capacity_provider_strategy", "capacity_provider", "base", "weight"),
	block("service_registries", "registry_arn", "container_name", "container_port", "port"),
}

func splitRevision(value cty.Value) relate.Parts {
	return relate.Parts{relate.Whole: spell.Short(attr.Value{Value: value}.Text())}
}

// splitImages gives each container's image under the container's name.
func splitImages(value cty.Value) relate.Parts {
	parts := relate.Parts{}
	for _, container := range containers.In(value) {
		parts[aws.ToString(container.Name)] = aws.ToString(container.Image)
	}
	return parts
}

func joinImages(written, live cty.Value, kept []string) cty.Value {
	definitions, released, changed := containers.In(written), splitImages(live), false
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
		parts[spell.Short(name.Text())] = "listed"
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
