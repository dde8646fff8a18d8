package plugin

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"berth/internal/base/diag"
	"berth/internal/lang/mark"
)

// encodeValues replaces each cty.Value in a request with its encoding as the given type.
func encodeValues(request fields, valueType cty.Type) error {
	for name, content := range request {
		value, ok := content.(cty.Value)
		if !ok {
			continue
		}
		if value == cty.NilVal {
			value = cty.NullVal(valueType)
		}
		encoded, err := msgpack.Marshal(value, valueType)
		if err != nil {
			return fmt.Errorf("encoding %s: %w", name, withPath(err))
		}
		request[name] = fields{"msgpack": encoded}
	}
	return nil
}

// decodeValue reads a DynamicValue. An absent one is null.
func decodeValue(dynamic message, valueType cty.Type) (value cty.Value, err error) {
	defer func() {
		// cty panics on a collection whose elements turn out to differ in type.
		if recover() != nil {
			err = errors.New("the value does not fit the schema")
		}
		if err != nil {
			value = cty.NullVal(valueType)
		}
	}()
	switch {
	case dynamic.has("msgpack"):
		value, err = msgpack.Unmarshal(dynamic.bytes("msgpack"), valueType)
	case dynamic.has("json"):
		value, err = ctyjson.Unmarshal(dynamic.bytes("json"), valueType)
	default:
		value = cty.NullVal(valueType)
	}
	return value, withPath(err)
}

func withPath(err error) error {
	if at, ok := errors.AsType[cty.PathError](err); ok && len(at.Path) > 0 {
		return fmt.Errorf("%s: %w", mark.PathString(at.Path), err)
	}
	return err
}

func decodePath(encoded message) cty.Path {
	var path cty.Path
	for step := range encoded.each("steps") {
		switch {
		case step.has("attribute_name"):
			path = path.GetAttr(step.text("attribute_name"))
		case step.has("element_key_string"):
			path = path.IndexString(step.text("element_key_string"))
		case step.has("element_key_int"):
			path = path.Index(cty.NumberIntVal(step.number("element_key_int")))
		default:
			return path
		}
	}
	return path
}

func decodeDiagnostics(response message) (diags hcl.Diagnostics) {
	for entry := range response.each("diagnostics") {
		one := hcl.Diagnostics{{Severity: hcl.DiagError, Summary: entry.text("summary"), Detail: entry.text("detail")}}
		if entry.enum("severity") == "WARNING" {
			one[0].Severity = hcl.DiagWarning
		}
		if path := decodePath(entry.child("attribute")); len(path) > 0 {
			one = diag.AtPath(path, one)
		}
		diags = append(diags, one...)
	}
	return diags
}
