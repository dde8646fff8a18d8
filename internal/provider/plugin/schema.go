package plugin

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/reflect/protoreflect"

	"berth/internal/lang/schema"
)

var nestings = map[protoreflect.Name]schema.Nesting{
	"SINGLE": schema.Single, "GROUP": schema.Group, "LIST": schema.List, "SET": schema.Set, "MAP": schema.Map,
}

func decodeSchema(encoded message) (*schema.Resource, error) {
	block, err := decodeBlock(encoded.child("block"))
	if err != nil {
		return nil, err
	}
	return &schema.Resource{Version: encoded.number("version"), Block: block}, nil
}

func decodeBlock(encoded message) (*schema.Block, error) {
	attributes, err := decodeAttributes(encoded)
	if err != nil {
		return nil, err
	}
	block := &schema.Block{
		Attributes:  attributes,
		Blocks:      map[string]*schema.NestedBlock{},
		Description: encoded.text("description"),
		Markdown:    encoded.enum("description_kind") == "MARKDOWN",
		Deprecated:  encoded.flag("deprecated"),
	}
	for entry := range encoded.each("block_types") {
		name := entry.text("type_name")
		nested := &schema.NestedBlock{
			Nesting:  nestings[entry.enum("nesting")],
			MinItems: int(entry.number("min_items")),
			MaxItems: int(entry.number("max_items")),
		}
		if nested.Nesting == 0 {
			return nil, fmt.Errorf("block %q has no nesting mode", name)
		}
		if nested.Block, err = decodeBlock(entry.child("block")); err != nil {
			return nil, fmt.Errorf("block %q: %w", name, err)
		}
		block.Blocks[name] = nested
	}
	return block, nil
}

func decodeAttributes(owner message) (map[string]*schema.Attribute, error) {
	attributes := map[string]*schema.Attribute{}
	for entry := range owner.each("attributes") {
		attribute := &schema.Attribute{
			Description: entry.text("description"),
			Markdown:    entry.enum("description_kind") == "MARKDOWN",
			Required:    entry.flag("required"),
			Optional:    entry.flag("optional"),
			Computed:    entry.flag("computed"),
			Sensitive:   entry.flag("sensitive"),
			WriteOnly:   entry.flag("write_only"),
			Deprecated:  entry.flag("deprecated"),
		}
		var err error
		if entry.has("nested_type") {
			attribute.Nested, err = decodeNested(entry.child("nested_type"))
		} else {
			attribute.Type, err = decodeType(entry)
		}
		if err != nil {
			return nil, fmt.Errorf("attribute %q: %w", entry.text("name"), err)
		}
		attributes[entry.text("name")] = attribute
	}
	return attributes, nil
}

func decodeNested(object message) (*schema.NestedAttributes, error) {
	nesting := nestings[object.enum("nesting")]
	if nesting == 0 {
		return nil, errors.New("it has no nesting mode")
	}
	attributes, err := decodeAttributes(object)
	return &schema.NestedAttributes{Nesting: nesting, Object: &schema.Block{Attributes: attributes}}, err
}

func decodeType(owner message) (decoded cty.Type, err error) {
	err = decoded.UnmarshalJSON(owner.bytes("type"))
	return decoded, err
}
