package facts

import (
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/services/ecs"
	"berth/internal/lang/addr"
	"berth/internal/provider"
	"berth/internal/provider/relate"
)

func TestASecretWithNoValueIsLeftToTheUser(t *testing.T) {
	const arn = "arn:aws:secretsmanager:us-west-2:123456789012:secret:key-AbCdEf"
	object := func(typeName string, action relate.Action, attrs map[string]string) *relate.Object {
		values := map[string]cty.Value{}
		for name, text := range attrs {
			values[name] = cty.StringVal(text)
		}
		at, err := addr.ParseInstance(typeName + ".it")
		if err != nil {
			t.Fatal(err)
		}
		return &relate.Object{Addr: at, Type: typeName, Action: action, Value: cty.ObjectVal(values)}
	}
	service := object("aws_ecs_service", relate.Create, map[string]string{"task_definition": "web", "launch_type": "FARGATE"})
	task := object("aws_ecs_task_definition", relate.Create, map[string]string{
		"family": "web", "container_definitions": `[{"name": "web", "image": "web", "secrets": [{"name": "KEY", "valueFrom": "` + arn + `:token::"}]}]`,
	})
	secret := func(action relate.Action) *relate.Object {
		return object("aws_secretsmanager_secret", action, map[string]string{"name": "key", "arn": arn})
	}
	version := object("aws_secretsmanager_secret_version", relate.Create, map[string]string{"secret_id": arn})
	for name, test := range map[string]struct {
		others objects
		want   []provider.Prerequisite
	}{
		"new and empty":  {objects{secret(relate.Create)}, []provider.Prerequisite{{Kind: ecs.NeedsSecret, Name: "key"}}},
		"with a version": {objects{secret(relate.Create), version}, nil},
		"made earlier":   {objects{secret(relate.NoOp)}, nil},
	} {
		world := relate.NewWorld(append(test.others, service, task), nil)
		if got := servicePrerequisites(world, service); !slices.Equal(got, test.want) {
			t.Errorf("%s: it needs %v, want %v", name, got, test.want)
		}
	}
}
