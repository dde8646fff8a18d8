package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

func xmlName(member *smithy.Schema, otherwise string) string {
	if name, ok := smithy.SchemaDirectTrait[*traits.XMLName](member); ok {
		return name.Name
	}
	return otherwise
}

// xmlWriter escapes text. Element names come from schemas, and need no escaping.
type xmlWriter struct{ bytes.Buffer }

func (w *xmlWriter) root(name, namespace string, content func()) []byte {
	w.WriteString(xml.Header + "<" + name)
	if namespace != "" {
		w.WriteString(` xmlns="` + namespace + `"`)
	}
	w.WriteString(">")
	content()
	w.WriteString("</" + name + ">")
	return w.Bytes()
}

func (w *xmlWriter) element(name string, content func()) {
	w.WriteString("<" + name + ">")
	content()
	w.WriteString("</" + name + ">")
}

func (w *xmlWriter) leaf(name, content string) {
	w.element(name, func() { _ = xml.EscapeText(w, []byte(content)) }) // A buffer takes every write.
}

func (w *xmlWriter) members(schema *smithy.Schema, object map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		member := schema.Member(name)
		w.value(xmlName(member, name), member, object[name])
	}
}

func (w *xmlWriter) value(name string, schema *smithy.Schema, tree any) {
	switch node := tree.(type) {
	case nil:
	case []any:
		w.element(name, func() {
			for _, item := range node {
				w.value(xmlName(schema.ListMember(), "member"), schema.ListMember(), item)
			}
		})
	case map[string]any:
		w.element(name, func() {
			if schema.Type() == smithy.ShapeTypeMap {
				w.entries(schema, node)
			} else {
				w.members(schema, node)
			}
		})
	case []byte:
		w.leaf(name, base64.StdEncoding.EncodeToString(node))
	case float64:
		w.leaf(name, strconv.FormatFloat(node, 'f', -1, 64))
	default:
		w.leaf(name, fmt.Sprint(node))
	}
}

func (w *xmlWriter) entries(schema *smithy.Schema, object map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		w.element("entry", func() {
			w.leaf(xmlName(schema.MapKey(), "key"), key)
			w.value(xmlName(schema.MapValue(), "value"), schema.MapValue(), object[key])
		})
	}
}

func resultXML(r *Request, api API, schema *smithy.Schema, object map[string]any) []byte {
	var w xmlWriter
	return w.root(r.Operation+"Response", api.namespace(), func() {
		if r.Protocol == EC2Query {
			w.leaf("requestId", r.ID)
			w.members(schema, object)
			if schema == nil {
				w.leaf("return", "true")
			}
			return
		}
		if schema != nil {
			w.element(r.Operation+"Result", func() { w.members(schema, object) })
		}
		w.element("ResponseMetadata", func() { w.leaf("RequestId", r.ID) })
	})
}

func errorXML(r *Request, api API, e *Error, schema *smithy.Schema, details map[string]any) []byte {
	var w xmlWriter
	content := func() {
		if r.Protocol == Query {
			w.leaf("Type", e.party())
		}
		w.leaf("Code", e.Code)
		w.leaf("Message", e.Message)
		maps.DeleteFunc(details, func(name string, _ any) bool {
			return slices.Contains([]string{"type", "code", "message"}, fold(name))
		})
		w.members(schema, details)
	}
	switch r.Protocol {
	case EC2Query:
		return w.root("Response", "", func() {
			w.element("Errors", func() { w.element("Error", content) })
			w.leaf("RequestID", r.ID)
		})
	case restXML:
		return w.root("Error", "", content)
	default:
		return w.root("ErrorResponse", api.namespace(), func() {
			w.element("Error", content)
			w.leaf("RequestId", r.ID)
		})
	}
}
