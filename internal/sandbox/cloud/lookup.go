package cloud

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
)

// Input is the input of any operation.
type Input = smithy.Serializable

// Lookup finds the record that an input names. All operations on one kind of record share it.
type Lookup[R any] func(*Call, Input) (R, error)

// By makes a lookup that needs only one field of the input: By("RoleName", findRole).
func By[Key, R any](field string, find func(*Call, Key) (R, error)) Lookup[R] {
	return func(c *Call, in Input) (R, error) { return find(c, Field[Key](in, field)) }
}

// On runs an operation on the record that its input names, or else answers with the lookup's error.
func On[R any, In Input, Out any](lookup Lookup[R], run func(*Call, R, In) (*Out, error)) func(*Call, In) (*Out, error) {
	return func(c *Call, in In) (*Out, error) {
		record, err := lookup(c, in)
		if err != nil {
			return nil, err
		}
		return run(c, record, in)
	}
}

// Field reads a field of an input, since the SDK's structs share no interface. A required *string can be read as a string.
func Field[T any](in Input, name string) T {
	field := reflect.ValueOf(in).Elem().FieldByName(name)
	if field.Type() != reflect.TypeFor[T]() {
		field = field.Elem()
	}
	return field.Interface().(T)
}

// Sorted lists the records in the order of their keys.
func Sorted[T any](records map[string]T) []T {
	return Map(slices.Sorted(maps.Keys(records)), func(key string) T { return records[key] })
}

// Map converts each item. The result is never nil, since AWS answers with an empty list and not with none.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// LastSegment is the name or id at the end of a path or an ARN.
func LastSegment(reference string) string { return reference[strings.LastIndex(reference, "/")+1:] }
