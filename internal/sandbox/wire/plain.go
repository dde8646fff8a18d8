package wire

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/smithy-go/document"
)

// MarshalPlain writes a Go value as encoding/json would, by field name, with two differences: it
// leaves out nil and empty-string fields, and it can write the SDK's unions, as {"Member": value},
// and documents. Of a json tag it honours the name and "-".
func (c *Codec) MarshalPlain(value any) ([]byte, error) {
	return c.appendPlain(nil, reflect.ValueOf(value))
}

type plainField struct {
	name  string
	index []int
}

// fieldsOf lists a struct's exported fields, with those of the structs that it embeds by value.
func (c *Codec) fieldsOf(t reflect.Type) []plainField {
	if cached, ok := c.plainFields.Load(t); ok {
		return cached.([]plainField)
	}
	var fields, promoted []plainField
	for i := range t.NumField() {
		field := t.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-", field.Name == "ResultMetadata":
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct:
			for _, inner := range c.fieldsOf(field.Type) {
				promoted = append(promoted, plainField{inner.name, append([]int{i}, inner.index...)})
			}
		case field.IsExported():
			fields = append(fields, plainField{cmp.Or(name, field.Name), []int{i}})
		}
	}
	for _, field := range promoted {
		// encoding/json drops a shadowed field. A store must lose nothing, so it gets a longer name.
		if slices.ContainsFunc(fields, func(f plainField) bool { return f.name == field.name }) {
			field.name = t.Field(field.index[0]).Name + "." + field.name
		}
		fields = append(fields, field)
	}
	c.plainFields.Store(t, fields)
	return fields
}

// isOpaque reports whether a type has its own JSON form, as time.Time and []byte do.
func (c *Codec) isOpaque(t reflect.Type) bool {
	if cached, ok := c.opaque.Load(t); ok {
		return cached.(bool)
	}
	pointer := reflect.PointerTo(t)
	opaque := pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) ||
		pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) ||
		t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
	c.opaque.Store(t, opaque)
	return opaque
}

func (c *Codec) appendPlain(out []byte, v reflect.Value) (_ []byte, err error) {
	switch kind := v.Kind(); {
	case kind != reflect.String && isAbsent(v):
		return append(out, "null"...), nil
	case kind == reflect.Pointer:
		return c.appendPlain(out, v.Elem())
	case c.isOpaque(v.Type()):
		if v.CanAddr() {
			v = v.Addr()
		}
	case kind == reflect.String:
		return appendString(out, v.String()), nil
	case kind == reflect.Bool:
		return strconv.AppendBool(out, v.Bool()), nil
	case v.CanInt():
		return strconv.AppendInt(out, v.Int(), 10), nil
	case kind == reflect.Struct:
		return c.appendStruct(out, v)
	case kind == reflect.Map:
		return c.appendMap(out, v)
	case kind == reflect.Interface && v.Type() != reflect.TypeFor[any]():
		return c.appendInterface(out, v)
	case kind == reflect.Slice:
		out = append(out, '[')
		for i := range v.Len() {
			if out, err = c.appendPlain(separate(out), v.Index(i)); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	}
	raw, err := json.Marshal(v.Interface())
	return append(out, raw...), err
}

func (c *Codec) appendStruct(out []byte, v reflect.Value) (_ []byte, err error) {
	out = append(out, '{')
	for _, field := range c.fieldsOf(v.Type()) {
		if value := v.FieldByIndex(field.index); !isAbsent(value) {
			if out, err = c.appendPlain(appendKey(out, field.name), value); err != nil {
				return nil, fmt.Errorf("%s: %w", field.name, err)
			}
		}
	}
	return append(out, '}'), nil
}

func (c *Codec) appendMap(out []byte, v reflect.Value) (_ []byte, err error) {
	type entry struct {
		key   string
		value reflect.Value
	}
	entries := make([]entry, 0, v.Len())
	for key, value := range v.Seq2() {
		name, err := keyText(key)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{name, value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	out = append(out, '{')
	for _, e := range entries {
		if out, err = c.appendPlain(appendKey(out, e.key), e.value); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

func keyText(key reflect.Value) (string, error) {
	if key.Kind() == reflect.String {
		return key.String(), nil
	}
	if marshaler, ok := reflect.TypeAssert[encoding.TextMarshaler](key); ok {
		name, err := marshaler.MarshalText()
		return string(name), err
	}
	if key.CanInt() {
		return strconv.FormatInt(key.Int(), 10), nil
	}
	return "", fmt.Errorf("%s cannot be a key in JSON", key.Type())
}

func (c *Codec) appendInterface(out []byte, v reflect.Value) ([]byte, error) {
	if isDocument(v.Type()) {
		raw, err := v.Interface().(document.Marshaler).MarshalSmithyDocument()
		return append(out, raw...), err
	}
	if stream, ok := reflect.TypeAssert[*bytes.Reader](v.Elem()); ok {
		blob, _ := io.ReadAll(io.NewSectionReader(stream, 0, stream.Size())) // This leaves the stream unread, and cannot fail.
		return c.appendPlain(out, reflect.ValueOf(blob))
	}
	variant := v.Elem()
	if variant.Kind() != reflect.Pointer {
		return nil, fmt.Errorf("%s is neither a union nor a document", v.Type())
	}
	// What could not be read back must not be written.
	name := variantName(v.Type(), variant.Type())
	if _, err := c.newVariant(reflect.New(v.Type()).Elem(), name); err != nil {
		return nil, err
	}
	out, err := c.appendPlain(appendKey(append(out, '{'), name), variant.Elem().FieldByName("Value"))
	return append(out, '}'), err
}

func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}

func appendKey(out []byte, key string) []byte { return append(appendString(separate(out), key), ':') }

func appendString(out []byte, s string) []byte {
	for i := range len(s) {
		if b := s[i]; b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted, _ := json.Marshal(s) // Every string has a JSON form.
			return append(out, quoted...)
		}
	}
	return append(append(append(out, '"'), s...), '"')
}
