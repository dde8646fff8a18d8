package wire

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/document"
	"github.com/aws/smithy-go/traits"
	"github.com/fxamacker/cbor/v2"
)

// structTree leaves out nil members and empty enums. Unlike the SDK's own serializers it keeps
// zeros and falses, because AWS sends them and other clients show them.
func (c *Codec) structTree(value reflect.Value, schema *smithy.Schema, p Protocol) (map[string]any, error) {
	object := map[string]any{}
	for name, i := range c.fieldIndex(value.Type(), schema) {
		field := value.Field(i)
		if isAbsent(field) {
			continue
		}
		tree, err := c.tree(field, schema.Member(name), p)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		object[name] = tree
	}
	return object, nil
}

func isAbsent(field reflect.Value) bool {
	switch field.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.String:
		return field.IsZero()
	}
	return false
}

func (c *Codec) tree(value reflect.Value, schema *smithy.Schema, p Protocol) (tree any, err error) {
	if value = reflect.Indirect(value); !value.IsValid() {
		return nil, nil
	}
	switch schema.Type() {
	case smithy.ShapeTypeStructure:
		return c.structTree(value, schema, p)
	case smithy.ShapeTypeUnion:
		return c.unionTree(value, schema, p)
	case smithy.ShapeTypeList, smithy.ShapeTypeSet:
		items := make([]any, value.Len())
		for i := range items {
			if items[i], err = c.tree(value.Index(i), schema.ListMember(), p); err != nil {
				return nil, err
			}
		}
		return items, nil
	case smithy.ShapeTypeMap:
		object := make(map[string]any, value.Len())
		for key, element := range value.Seq2() {
			if object[key.String()], err = c.tree(element, schema.MapValue(), p); err != nil {
				return nil, err
			}
		}
		return object, nil
	case smithy.ShapeTypeDocument:
		raw, err := value.Interface().(document.Marshaler).MarshalSmithyDocument()
		return json.RawMessage(raw), err
	case smithy.ShapeTypeTimestamp:
		return timeTree(value.Interface().(time.Time), schema, p), nil
	case smithy.ShapeTypeBlob:
		if stream, ok := reflect.TypeAssert[io.Reader](value); ok {
			return io.ReadAll(stream)
		}
	}
	if value.Kind() == reflect.String {
		return value.String(), nil
	}
	return value.Interface(), nil
}

func (c *Codec) unionTree(value reflect.Value, schema *smithy.Schema, p Protocol) (any, error) {
	variant := value.Elem()
	chosen := fold(variantName(value.Type(), variant.Type()))
	for name, member := range schema.Members() {
		if fold(name) == chosen {
			tree, err := c.tree(variant.Elem().FieldByName("Value"), member, p)
			return map[string]any{name: tree}, err
		}
	}
	return nil, fmt.Errorf("%s is no member of %s", variant.Type(), value.Type())
}

func timeTree(t time.Time, schema *smithy.Schema, p Protocol) any {
	const epochTag = 1
	seconds := float64(t.UnixMilli()) / 1000
	switch {
	case p == RestXML && isHTTPDate(schema):
		return t.UTC().Format(http.TimeFormat)
	case p == Query, p == EC2Query, p == RestXML:
		return t.UTC().Format("2006-01-02T15:04:05.000Z")
	case p == CBOR:
		return cbor.Tag{Number: epochTag, Content: seconds}
	}
	return seconds
}

func isHTTPDate(schema *smithy.Schema) bool {
	if own, ok := smithy.SchemaTrait[*traits.TimestampFormat](schema); ok {
		return own.Format == "http-date"
	}
	return hasTrait[*traits.HTTPHeader](schema)
}
