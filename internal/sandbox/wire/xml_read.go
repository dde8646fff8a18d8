package wire

import (
	"encoding/xml"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

// xmlNode is any element.
type xmlNode struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []xmlNode  `xml:",any"`
}

// parseXML reads a REST-XML body as a tree of the given shape.
func parseXML(body []byte, schema *smithy.Schema) (any, error) {
	if len(body) > MaxBody {
		return nil, fmt.Errorf("an XML body holds at most %d bytes", MaxBody)
	}
	var root xmlNode
	if xml.Unmarshal(body, &root) != nil {
		return nil, errors.New("the body is not XML") // The parser's own message may quote the body.
	}
	return root.structure(schema), nil
}

func (n xmlNode) named(name string) (found []xmlNode) {
	for _, child := range n.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		}
	}
	return found
}

func (n xmlNode) value(schema *smithy.Schema) any {
	switch schema.Type() {
	case smithy.ShapeTypeStructure, smithy.ShapeTypeUnion:
		return n.structure(schema)
	case smithy.ShapeTypeList, smithy.ShapeTypeSet, smithy.ShapeTypeMap:
		return collection(n.named(itemName(schema)), schema)
	}
	return text(n.Text)
}

func (n xmlNode) structure(schema *smithy.Schema) map[string]any {
	object := map[string]any{}
	for name, member := range members(schema) {
		qualified := xmlName(member, name)
		local := qualified[strings.Index(qualified, ":")+1:]
		if hasTrait[*traits.XMLAttribute](member) {
			for _, attribute := range n.Attributes {
				if attribute.Name.Local == local {
					object[name] = text(attribute.Value)
				}
			}
		} else if found := n.named(local); len(found) > 0 && hasTrait[*traits.XMLFlattened](member) {
			object[name] = collection(found, member)
		} else if len(found) > 0 {
			object[name] = found[0].value(member)
		}
	}
	return object
}

// collection reads the items of a list, or the entries of a map.
func collection(nodes []xmlNode, schema *smithy.Schema) any {
	if schema.Type() != smithy.ShapeTypeMap {
		items := make([]any, len(nodes))
		for i, node := range nodes {
			items[i] = node.value(schema.ListMember())
		}
		return items
	}
	entries := map[string]any{}
	for _, node := range nodes {
		keys, values := node.named(xmlName(schema.MapKey(), "key")), node.named(xmlName(schema.MapValue(), "value"))
		if len(keys) > 0 && len(values) > 0 {
			entries[keys[0].Text] = values[0].value(schema.MapValue())
		}
	}
	return entries
}
