package cloud

import (
	"reflect"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
)

const maxSubject = 256

// Subject is the main name or id in an input, for the call log. It considers only fields that are
// named as identifiers are, and so never shows a policy, a value or a password.
func (o Operation) Subject(in smithy.Serializable) string {
	input := reflect.ValueOf(in).Elem()
	subject, best := "", 0
	for i := range input.NumField() {
		rank := o.rank(o.input.Field(i).Name)
		if rank <= best {
			continue
		}
		var found string
		switch value := input.Field(i).Interface().(type) {
		case *string:
			if value != nil {
				found = *value
			}
		case []string:
			found = strings.Join(value, ",")
		}
		if found != "" {
			subject, best = found, rank
		}
	}
	if len(subject) > maxSubject {
		return strings.ToValidUTF8(subject[:maxSubject], "") + "..."
	}
	return subject
}

// rank is highest for the identifier of the thing that the operation is named after, and 0 for no identifier.
func (o Operation) rank(field string) int {
	singular := strings.TrimSuffix(field, "s")
	thing := singular
	for _, suffix := range []string{"Name", "Id", "Identifier", "Arn", "ARN", "NamePrefix"} {
		thing = strings.TrimSuffix(thing, suffix)
	}
	// ECS and EC2 name these without a suffix.
	bare := []string{"Cluster", "Service", "Task", "TaskDefinition", "Family", "CapacityProvider", "Resource"}
	if thing == singular && !slices.Contains(bare, thing) {
		return 0
	}
	switch name := o.Name(); {
	case thing == "" || thing == "Family":
		return 4
	case strings.HasSuffix(strings.TrimSuffix(name, "s"), thing):
		return 3
	case strings.Contains(name, thing):
		return 2
	case slices.Contains(o.required, field), slices.Contains(bare, thing):
		return 1
	}
	return 0
}
