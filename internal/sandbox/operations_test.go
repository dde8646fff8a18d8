package sandbox_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"berth/internal/sandbox"
	"berth/internal/sandbox/wire"
)

// Lookups read an input's fields by name, which the compiler cannot check.
func TestNoOperationFailsOnUnknownNames(t *testing.T) {
	s := sandbox.New(sandbox.Options{})
	for _, service := range sandbox.Services() {
		for _, operation := range service.Operations {
			in := operation.NewInput()
			for declared, field := range reflect.ValueOf(in).Elem().Fields() {
				switch {
				case !declared.IsExported():
				case field.Type() == reflect.TypeFor[*string]():
					field.Set(reflect.ValueOf(new("unknown")))
				case field.Kind() == reflect.String:
					field.SetString("unknown")
				case field.Kind() == reflect.Pointer:
					field.Set(reflect.New(field.Type().Elem()))
				case field.Kind() == reflect.Slice:
					field.Set(reflect.MakeSlice(field.Type(), 0, 0))
				case field.Kind() == reflect.Map:
					field.Set(reflect.MakeMap(field.Type()))
				}
			}
			_, err := s.Invoke("", service.Name, operation.Name(), must(json.Marshal(in)))
			if text := fmt.Sprint(err); strings.Contains(text, wire.CodeFailure) || strings.HasPrefix(text, "the input of") {
				t.Errorf("%s:%s: %v", service.Name, operation.Name(), err)
			}
		}
	}
}

func TestTagOperations(t *testing.T) {
	const (
		account = "us-west-2:123456789012:"
		pairs   = `[{"Key":"a","Value":"1"},{"Key":"b","Value":"2"}]`
		trust   = `"{\"Statement\":{\"Effect\":\"Allow\",\"Action\":\"sts:AssumeRole\",\"Principal\":{\"AWS\":\"*\"}}}"`
		policy  = `"{\"Statement\":{\"Effect\":\"Allow\",\"Action\":\"*\",\"Resource\":\"*\"}}"`
		alarm   = `"MetricName":"m","Namespace":"n","Period":60,"Statistic":"Sum","Threshold":1,"EvaluationPeriods":1,"ComparisonOperator":"LessThanThreshold"`
	)
	for _, c := range []struct{ service, operations, create, subject, tags string }{
		{"iam", "CreateUser TagUser UntagUser ListUserTags", `"UserName":"x"`, `"UserName":"x"`, pairs},
		{"iam", "CreateRole TagRole UntagRole ListRoleTags", `"RoleName":"x","AssumeRolePolicyDocument":` + trust, `"RoleName":"x"`, pairs},
		{"iam", "CreatePolicy TagPolicy UntagPolicy ListPolicyTags", `"PolicyName":"x","PolicyDocument":` + policy,
			`"PolicyArn":"arn:aws:iam::123456789012:policy/x"`, pairs},
		{"iam", "CreateInstanceProfile TagInstanceProfile UntagInstanceProfile ListInstanceProfileTags", `"InstanceProfileName":"x"`,
			`"InstanceProfileName":"x"`, pairs},
		{"ecr", "CreateRepository TagResource UntagResource ListTagsForResource", `"RepositoryName":"xx"`,
			`"ResourceArn":"arn:aws:ecr:` + account + `repository/xx"`, pairs},
		{"cloudwatch", "PutMetricAlarm TagResource UntagResource ListTagsForResource", `"AlarmName":"x",` + alarm,
			`"ResourceARN":"arn:aws:cloudwatch:` + account + `alarm:x"`, pairs},
		{"ssm", "PutParameter AddTagsToResource RemoveTagsFromResource ListTagsForResource", `"Name":"x","Value":"v","Type":"String"`,
			`"ResourceType":"Parameter","ResourceId":"x"`, pairs},
		{"logs", "CreateLogGroup TagResource UntagResource ListTagsForResource", `"LogGroupName":"x"`,
			`"ResourceArn":"arn:aws:logs:` + account + `log-group:x"`, `{"a":"1","b":"2"}`},
		{"kms", "CreateKey TagResource UntagResource ListResourceTags", "", "", strings.NewReplacer("Key", "TagKey", "Value", "TagValue").Replace(pairs)},
	} {
		s, names := sandbox.New(sandbox.Options{}), strings.Fields(c.operations)
		created := invoke(s, c.service, names[0], "{"+c.create+"}")
		if c.subject == "" {
			c.subject = regexp.MustCompile(`"KeyId":"[^"]+"`).FindString(created)
		}
		invoke(s, c.service, names[1], "{"+c.subject+`,"Tags":`+c.tags+"}")
		invoke(s, c.service, names[2], "{"+c.subject+`,"TagKeys":["a"]}`)
		if listed := invoke(s, c.service, names[3], "{"+c.subject+"}"); strings.Contains(listed, `"a"`) || !regexp.MustCompile(`"b".*"2"`).MatchString(listed) {
			t.Errorf("%s:%s gives %s, want only the tag b", c.service, names[3], listed)
		}
	}
}
