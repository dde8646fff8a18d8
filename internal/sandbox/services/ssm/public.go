package ssm

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/ec2"
)

const publicPrefix = "aws/service/"

// publicParameters name the newest image of each family, and the log router's. An ECS image has a JSON document, and a parameter for each of its members.
func publicParameters(c *cloud.Call) map[string]*parameter {
	all := map[string]*parameter{}
	publish := func(key, value string, released time.Time) {
		all[key] = &parameter{Value: value, Metadata: types.ParameterMetadata{
			Name: new("/" + key), ARN: new("arn:" + c.Partition + ":ssm:" + c.Region + "::parameter/" + key),
			Type: types.ParameterTypeString, DataType: new("text"), Version: 1, LastModifiedDate: &released,
		}}
	}
	for _, tag := range []string{"stable", "latest"} {
		publish(publicPrefix+"aws-for-fluent-bit/"+tag, "906394416424.dkr.ecr."+c.Region+".amazonaws.com/aws-for-fluent-bit:"+tag,
			time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC))
	}
	for _, image := range ec2.Images(c) {
		if image.PublicSsmParameterName == nil {
			continue
		}
		released, _ := time.Parse(time.RFC3339, *image.CreationDate) // The EC2 model wrote it.
		add := func(key, value string) { publish(key, value, released) }
		key := *image.PublicSsmParameterName
		family, forECS := strings.CutPrefix(key, publicPrefix+"ecs/optimized-ami/amazon-linux")
		if !forECS {
			add(key, *image.ImageId)
			continue
		}
		release, _, _ := strings.Cut(family, "/")
		members := map[string]any{
			"image_id": *image.ImageId, "image_name": *image.Name, "os": "Amazon Linux" + strings.ReplaceAll(release, "-", " "),
			"ecs_agent_version": "1.95.0", "ecs_runtime_version": "Docker version 25.0.8",
		}
		for name, value := range members {
			add(key+"/"+name, value.(string))
		}
		members["schema_version"] = 1
		document, _ := json.Marshal(members) // Strings and a number always encode.
		add(key+"/schema_version", "1")
		add(key, string(document))
	}
	return all
}
