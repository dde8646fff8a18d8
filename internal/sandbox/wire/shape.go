package wire

import (
	"reflect"
	"strings"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/document"
)

// schemaOf finds the schema of an SDK struct, which is nil for an operation without input or output.
// The SDK reveals it only as the first thing that the struct tells a serializer.
func schemaOf(value smithy.Serializable) *smithy.Schema {
	var spy schemaSpy
	reflect.New(reflect.TypeOf(value).Elem()).Interface().(smithy.Serializable).Serialize(&spy)
	return spy.schema
}

// schemaSpy implements as much of a serializer as a zero struct calls.
type schemaSpy struct {
	smithy.ShapeSerializer
	schema *smithy.Schema
}

func (s *schemaSpy) WriteStruct(schema *smithy.Schema)  { s.schema = schema }
func (*schemaSpy) CloseStruct()                         {}
func (*schemaSpy) WriteBool(*smithy.Schema, bool)       {}
func (*schemaSpy) WriteInt32(*smithy.Schema, int32)     {}
func (*schemaSpy) WriteInt64(*smithy.Schema, int64)     {}
func (*schemaSpy) WriteFloat32(*smithy.Schema, float32) {}
func (*schemaSpy) WriteFloat64(*smithy.Schema, float64) {}
func (*schemaSpy) WriteString(*smithy.Schema, string)   {}

func members(schema *smithy.Schema) map[string]*smithy.Schema {
	if schema == nil {
		return nil
	}
	return schema.Members()
}

func hasTrait[T smithy.Trait](schema *smithy.Schema) bool {
	_, ok := smithy.SchemaTrait[T](schema)
	return ok
}

// fold hides how the SDK respells a member as a field: a capital, and underscores around reserved words.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// fieldIndex maps the members of a structure to the fields of its Go type.
// Event streams have no field, and are left out.
func (c *Codec) fieldIndex(t reflect.Type, schema *smithy.Schema) map[string]int {
	if cached, ok := c.fields.Load(t); ok {
		return cached.(map[string]int)
	}
	byName := map[string]int{}
	for i := range t.NumField() {
		if field := t.Field(i); field.IsExported() {
			byName[fold(field.Name)] = i
		}
	}
	index := map[string]int{}
	for name := range members(schema) {
		if i, ok := byName[fold(name)]; ok {
			index[name] = i
		}
	}
	c.fields.Store(t, index)
	return index
}

// variantName is the union member that a type such as *EvaluationWindowMemberSlidingWindow stands for.
func variantName(union, variant reflect.Type) string {
	return strings.TrimPrefix(variant.Elem().Name(), union.Name()+"Member")
}

// newVariant makes an empty member of a union and stores it in target. It returns the member's Value field.
func (c *Codec) newVariant(target reflect.Value, member string) (reflect.Value, error) {
	union := target.Type()
	for _, api := range c.apis {
		for _, variant := range api.Variants {
			if t := reflect.TypeOf(variant); t.Implements(union) && fold(variantName(union, t)) == fold(member) {
				made := reflect.New(t.Elem())
				target.Set(made)
				return made.Elem().FieldByName("Value"), nil
			}
		}
	}
	return reflect.Value{}, Lacks("the member %s of %s", member, union.Name())
}

func isDocument(t reflect.Type) bool { return t.Implements(reflect.TypeFor[document.Marshaler]()) }

func (c *Codec) setDocument(target reflect.Value, tree any) error {
	tree = documentNumbers(tree)
	for _, api := range c.apis {
		if api.Document == nil {
			continue
		}
		if made := reflect.ValueOf(api.Document(tree)); made.Type().AssignableTo(target.Type()) {
			target.Set(made)
			return nil
		}
	}
	return Lacks("free-form documents in this service")
}
