package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// UnknownFields says what UnmarshalPlain does with a name that is no field of the struct.
type UnknownFields bool

// The ways to treat unknown fields.
const (
	RefuseUnknown UnknownFields = true
	SkipUnknown   UnknownFields = false
)

// UnmarshalPlain reads what MarshalPlain writes into the value that target points to.
// Field names match in any case.
func (c *Codec) UnmarshalPlain(data []byte, target any, unknown UnknownFields) error {
	var raw json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	return plainReader{c, unknown}.read(raw, reflect.ValueOf(target).Elem())
}

type plainReader struct {
	*Codec
	unknown UnknownFields
}

func (r plainReader) read(raw json.RawMessage, v reflect.Value) error {
	switch kind := v.Kind(); {
	case string(raw) == "null":
		return nil
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return r.read(raw, v.Elem())
	case r.isOpaque(v.Type()):
	case kind == reflect.Struct:
		return r.readStruct(raw, v)
	case kind == reflect.Map:
		return r.readMap(raw, v)
	case kind == reflect.Slice:
		return r.readSlice(raw, v)
	case kind == reflect.Interface && v.Type() != reflect.TypeFor[any]():
		return r.readInterface(raw, v)
	}
	return json.Unmarshal(raw, v.Addr().Interface())
}

func (r plainReader) readStruct(raw json.RawMessage, v reflect.Value) error {
	var object map[string]json.RawMessage
	if json.Unmarshal(raw, &object) != nil {
		return errors.New("expected an object")
	}
	fields := r.fieldsOf(v.Type())
	for _, name := range slices.Sorted(maps.Keys(object)) {
		i := slices.IndexFunc(fields, func(f plainField) bool { return f.name == name })
		if i < 0 {
			i = slices.IndexFunc(fields, func(f plainField) bool { return strings.EqualFold(f.name, name) })
		}
		if i >= 0 {
			if err := r.read(object[name], v.FieldByIndex(fields[i].index)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		} else if r.unknown == RefuseUnknown {
			return fmt.Errorf("%s has no field %q", v.Type().Name(), name)
		}
	}
	return nil
}

func (r plainReader) readMap(raw json.RawMessage, v reflect.Value) error {
	entries := reflect.New(reflect.MapOf(v.Type().Key(), reflect.TypeFor[json.RawMessage]()))
	if json.Unmarshal(raw, entries.Interface()) != nil {
		return errors.New("expected an object")
	}
	v.Set(reflect.MakeMap(v.Type()))
	for key, entry := range entries.Elem().Seq2() {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := r.read(entry.Bytes(), value); err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func (r plainReader) readSlice(raw json.RawMessage, v reflect.Value) error {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		return errors.New("expected a list")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := r.read(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (r plainReader) readInterface(raw json.RawMessage, v reflect.Value) error {
	if isDocument(v.Type()) || v.Type() == streamType {
		tree, err := parseJSON(raw)
		if err != nil {
			return err
		}
		if v.Type() == streamType {
			return fillBlob(v, tree)
		}
		return r.setDocument(v, tree)
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(raw, &object) != nil || len(object) != 1 {
		return errors.New("expected exactly one member of the union")
	}
	name := slices.Collect(maps.Keys(object))[0]
	value, err := r.newVariant(v, name)
	if err != nil {
		return err
	}
	return r.read(object[name], value)
}
