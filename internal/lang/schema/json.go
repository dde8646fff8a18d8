package schema

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
)

// These mirror the output of "providers schema -json". Defaulted and NestedBlock.Computed
// have no place in it.
type (
	resourceJSON struct {
		Version int64  `json:"version"`
		Block   *Block `json:"block"`
	}
	blockJSON struct {
		Attributes      map[string]attributeJSON   `json:"attributes,omitempty"`
		Blocks          map[string]nestedBlockJSON `json:"block_types,omitempty"`
		Description     string                     `json:"description,omitempty"`
		DescriptionKind string                     `json:"description_kind"`
		Deprecated      bool                       `json:"deprecated,omitempty"`
	}
	nestedBlockJSON struct {
		Nesting  Nesting   `json:"nesting_mode"`
		Block    blockJSON `json:"block"`
		MinItems int       `json:"min_items,omitempty"`
		MaxItems int       `json:"max_items,omitempty"`
	}
	attributeJSON struct {
		Type            *cty.Type             `json:"type,omitempty"`
		Nested          *nestedAttributesJSON `json:"nested_type,omitempty"`
		Description     string                `json:"description,omitempty"`
		DescriptionKind string                `json:"description_kind"`
		Deprecated      bool                  `json:"deprecated,omitempty"`
		Required        bool                  `json:"required,omitempty"`
		Optional        bool                  `json:"optional,omitempty"`
		Computed        bool                  `json:"computed,omitempty"`
		Sensitive       bool                  `json:"sensitive,omitempty"`
		WriteOnly       bool                  `json:"write_only,omitempty"`
	}
	nestedAttributesJSON struct {
		Attributes map[string]attributeJSON `json:"attributes,omitempty"`
		Nesting    Nesting                  `json:"nesting_mode"`
	}
)

// String is the mode as schemas in JSON spell it.
func (n Nesting) String() string {
	if n < Single || n > Map {
		return "invalid"
	}
	return [...]string{Single: "single", Group: "group", List: "list", Set: "set", Map: "map"}[n]
}

// MarshalText gives the mode's name.
func (n Nesting) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText reads the mode's name.
func (n *Nesting) UnmarshalText(text []byte) error {
	for *n = Single; *n <= Map; *n++ {
		if n.String() == string(text) {
			return nil
		}
	}
	return fmt.Errorf("%q is not a nesting mode", text)
}

// MarshalJSON writes the format of "providers schema -json".
func (r Resource) MarshalJSON() ([]byte, error) { return json.Marshal(resourceJSON(r)) }

// UnmarshalJSON reads the format of "providers schema -json".
func (r *Resource) UnmarshalJSON(data []byte) error {
	var decoded resourceJSON
	if err := json.Unmarshal(data, &decoded); err != nil {
		return err
	}
	*r = Resource(decoded)
	if r.Block == nil {
		r.Block = &Block{}
	}
	return nil
}

// MarshalJSON writes the format of "providers schema -json".
func (b *Block) MarshalJSON() ([]byte, error) { return json.Marshal(b.toJSON()) }

// UnmarshalJSON reads the format of "providers schema -json" into a block that has not been used.
func (b *Block) UnmarshalJSON(data []byte) error {
	var decoded blockJSON
	if err := json.Unmarshal(data, &decoded); err != nil {
		return err
	}
	return b.fromJSON(decoded)
}

const markdownKind = "markdown"

func descriptionKind(markdown bool) string {
	if markdown {
		return markdownKind
	}
	return "plain"
}

func (b *Block) toJSON() blockJSON {
	encoded := blockJSON{
		Attributes:  make(map[string]attributeJSON, len(b.Attributes)),
		Blocks:      make(map[string]nestedBlockJSON, len(b.Blocks)),
		Description: b.Description, DescriptionKind: descriptionKind(b.Markdown), Deprecated: b.Deprecated,
	}
	for name, attr := range b.Attributes {
		entry := attributeJSON{
			Description: attr.Description, DescriptionKind: descriptionKind(attr.Markdown), Deprecated: attr.Deprecated,
			Required: attr.Required, Optional: attr.Optional, Computed: attr.Computed,
			Sensitive: attr.Sensitive, WriteOnly: attr.WriteOnly,
		}
		if attr.Nested != nil {
			entry.Nested = &nestedAttributesJSON{attr.Nested.Object.toJSON().Attributes, attr.Nested.Nesting}
		} else {
			entry.Type = &attr.Type
		}
		encoded.Attributes[name] = entry
	}
	for name, nested := range b.Blocks {
		encoded.Blocks[name] = nestedBlockJSON{nested.Nesting, nested.Block.toJSON(), nested.MinItems, nested.MaxItems}
	}
	return encoded
}

func (b *Block) fromJSON(decoded blockJSON) error {
	b.Description, b.Markdown, b.Deprecated = decoded.Description, decoded.DescriptionKind == markdownKind, decoded.Deprecated
	b.Attributes = make(map[string]*Attribute, len(decoded.Attributes))
	b.Blocks = make(map[string]*NestedBlock, len(decoded.Blocks))
	for name, entry := range decoded.Attributes {
		attr, err := entry.attribute()
		if err != nil {
			return fmt.Errorf("attribute %q: %w", name, err)
		}
		b.Attributes[name] = attr
	}
	for name, entry := range decoded.Blocks {
		if entry.Nesting == 0 {
			return fmt.Errorf("block %q has no nesting mode", name)
		}
		b.Blocks[name] = &NestedBlock{Nesting: entry.Nesting, Block: &Block{}, MinItems: entry.MinItems, MaxItems: entry.MaxItems}
		if err := b.Blocks[name].Block.fromJSON(entry.Block); err != nil {
			return fmt.Errorf("block %q: %w", name, err)
		}
	}
	return nil
}

func (entry attributeJSON) attribute() (*Attribute, error) {
	attr := &Attribute{
		Description: entry.Description, Markdown: entry.DescriptionKind == markdownKind, Deprecated: entry.Deprecated,
		Required: entry.Required, Optional: entry.Optional, Computed: entry.Computed,
		Sensitive: entry.Sensitive, WriteOnly: entry.WriteOnly,
	}
	switch {
	case entry.Nested != nil && entry.Nested.Nesting != 0:
		attr.Nested = &NestedAttributes{Nesting: entry.Nested.Nesting, Object: &Block{}}
		return attr, attr.Nested.Object.fromJSON(blockJSON{Attributes: entry.Nested.Attributes})
	case entry.Type != nil:
		attr.Type = *entry.Type
		return attr, nil
	default:
		return nil, errors.New("it has no type")
	}
}
