package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/document"
)

// text is a scalar from a form, path or header, whose type only the schema knows.
type text string

// fill sets target from a tree. Its errors name members and never quote values, which may be secret.
func (c *Codec) fill(target reflect.Value, schema *smithy.Schema, tree any) error {
	if tree == nil || schema == nil {
		return nil
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	switch schema.Type() {
	case smithy.ShapeTypeStructure:
		return c.fillStruct(target, schema, tree)
	case smithy.ShapeTypeUnion:
		return c.fillUnion(target, schema, tree)
	case smithy.ShapeTypeList, smithy.ShapeTypeSet:
		return c.fillList(target, schema, tree)
	case smithy.ShapeTypeMap:
		return c.fillMap(target, schema, tree)
	case smithy.ShapeTypeDocument:
		return c.setDocument(target, tree)
	case smithy.ShapeTypeTimestamp:
		t, err := timeOf(tree)
		target.Set(reflect.ValueOf(t))
		return err
	case smithy.ShapeTypeBlob:
		return fillBlob(target, tree)
	default:
		return fillScalar(target, tree)
	}
}

// fillStruct passes over members that it does not know, as AWS does.
func (c *Codec) fillStruct(target reflect.Value, schema *smithy.Schema, tree any) error {
	object, ok := tree.(map[string]any)
	if !ok {
		return errors.New("expected a structure")
	}
	index := c.fieldIndex(target.Type(), schema)
	for name, value := range object {
		if i, ok := index[name]; ok {
			if err := c.fill(target.Field(i), schema.Member(name), value); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (c *Codec) fillUnion(target reflect.Value, schema *smithy.Schema, tree any) error {
	object, _ := tree.(map[string]any)
	var chosen []string
	for name, value := range object {
		if value != nil && schema.Member(name) != nil {
			chosen = append(chosen, name)
		}
	}
	if len(chosen) != 1 {
		return errors.New("expected exactly one member of the union")
	}
	value, err := c.newVariant(target, chosen[0])
	if err != nil {
		return err
	}
	return c.fill(value, schema.Member(chosen[0]), object[chosen[0]])
}

func (c *Codec) fillList(target reflect.Value, schema *smithy.Schema, tree any) error {
	items, ok := tree.([]any)
	if !ok {
		return errors.New("expected a list")
	}
	// Growing item by item keeps a body of many tiny items from claiming many large structs at once.
	target.Set(reflect.MakeSlice(target.Type(), 0, 0))
	for i, item := range items {
		if item == nil {
			continue
		}
		if target.Len() == maxItems {
			return fmt.Errorf("a list holds at most %d items", maxItems)
		}
		element := reflect.New(target.Type().Elem()).Elem()
		if err := c.fill(element, schema.ListMember(), item); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
		target.Set(reflect.Append(target, element))
	}
	return nil
}

// maxItems is the longest list that any of the services takes: the events of PutLogEvents.
const maxItems = 10_000

func (c *Codec) fillMap(target reflect.Value, schema *smithy.Schema, tree any) error {
	object, ok := tree.(map[string]any)
	if !ok {
		return errors.New("expected a map")
	}
	target.Set(reflect.MakeMapWithSize(target.Type(), len(object)))
	for key, value := range object {
		if value == nil {
			continue
		}
		element := reflect.New(target.Type().Elem()).Elem()
		if err := c.fill(element, schema.MapValue(), value); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(key).Convert(target.Type().Key()), element)
	}
	return nil
}

// streamType is that of an input's streamed body, which the codec holds in memory as a *bytes.Reader.
var streamType = reflect.TypeFor[io.Reader]()

func fillBlob(target reflect.Value, tree any) error {
	blob, ok := tree.([]byte)
	if !ok {
		encoded, ok := stringOf(tree)
		var err error
		if blob, err = base64.StdEncoding.DecodeString(encoded); !ok || err != nil {
			return errors.New("expected base64")
		}
	}
	if target.Type() == streamType {
		target.Set(reflect.ValueOf(bytes.NewReader(blob)))
	} else {
		target.SetBytes(blob)
	}
	return nil
}

func fillScalar(target reflect.Value, tree any) error {
	switch {
	case target.Kind() == reflect.String:
		s, ok := stringOf(tree)
		if !ok {
			return errors.New("expected a string")
		}
		target.SetString(s)
	case target.Kind() == reflect.Bool:
		b, ok := tree.(bool)
		if t, isText := tree.(text); isText {
			b = strings.EqualFold(string(t), "true")
			ok = b || strings.EqualFold(string(t), "false")
		}
		if !ok {
			return errors.New("expected true or false")
		}
		target.SetBool(b)
	case target.CanInt():
		n, err := strconv.ParseInt(numeral(tree), 10, target.Type().Bits())
		if err != nil {
			return fmt.Errorf("expected a %d-bit integer", target.Type().Bits())
		}
		target.SetInt(n)
	case target.CanFloat():
		// JSON spells NaN and the infinities as strings, but no service here takes them, and a store could not hold them.
		f, err := strconv.ParseFloat(numeral(tree), target.Type().Bits())
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return errors.New("expected a finite number")
		}
		target.SetFloat(f)
	default:
		return Lacks("values of type %s", target.Type())
	}
	return nil
}

func stringOf(tree any) (string, bool) {
	if t, ok := tree.(text); ok {
		return string(t), true
	}
	s, ok := tree.(string)
	return s, ok
}

// numeral spells a number from any protocol, and is empty for anything else.
func numeral(tree any) string {
	switch tree.(type) {
	case text, json.Number, uint64, int64, float64:
		return fmt.Sprint(tree)
	}
	return ""
}

func timeOf(tree any) (time.Time, error) {
	t, ok := tree.(time.Time)
	if seconds, err := strconv.ParseFloat(numeral(tree), 64); err == nil && math.Abs(seconds) < 1e12 {
		t, ok = time.UnixMilli(int64(math.Round(seconds*1000))), true
	} else if s, isString := stringOf(tree); isString {
		if t, err = time.Parse(time.RFC3339Nano, s); err != nil {
			t, err = http.ParseTime(s)
		}
		ok = err == nil
	}
	t = t.UTC().Round(time.Millisecond)
	if !ok || t.Year() < 0 || t.Year() > 9999 {
		return time.Time{}, errors.New("expected a timestamp")
	}
	return t, nil
}

// documentNumbers keeps numbers from being written back as strings by the SDK's document encoder.
func documentNumbers(tree any) any {
	switch node := tree.(type) {
	case json.Number:
		return document.Number(node)
	case []any:
		for i, item := range node {
			node[i] = documentNumbers(item)
		}
	case map[string]any:
		for key, value := range node {
			node[key] = documentNumbers(value)
		}
	}
	return tree
}
