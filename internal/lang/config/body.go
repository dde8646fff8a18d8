package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"berth/internal/base/diag"
)

// schemaOf builds a schema from a list of arguments, and a "type label label" for each block.
func schemaOf(arguments string, blocks ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for name := range strings.FieldsSeq(arguments) {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	for _, block := range blocks {
		words := strings.Fields(block)
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: words[0], LabelNames: words[1:]})
	}
	return schema
}

func inSourceOrder(attrs hcl.Attributes) []*hcl.Attribute {
	return slices.SortedFunc(maps.Values(attrs), func(a, b *hcl.Attribute) int { return compareRanges(a.Range, b.Range) })
}

func compareRanges(a, b hcl.Range) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Start.Byte, b.Start.Byte))
}

// split is PartialContent, except that what remains of a native body truly lacks the content.
// HCL only hides it, which code that walks the syntax tree would not notice.
func split(body hcl.Body, schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	content, rest, diags := body.PartialContent(schema)
	native, ok := body.(*hclsyntax.Body)
	if !ok {
		return content, rest, diags
	}
	own := copyBody(native)
	for _, attr := range schema.Attributes {
		delete(own.Attributes, attr.Name)
	}
	own.Blocks = slices.DeleteFunc(own.Blocks, func(block *hclsyntax.Block) bool {
		return slices.ContainsFunc(schema.Blocks, func(header hcl.BlockHeaderSchema) bool { return header.Type == block.Type })
	})
	return content, own, diags
}

func copyBody(body *hclsyntax.Body) *hclsyntax.Body {
	attrs := make(hclsyntax.Attributes, len(body.Attributes))
	maps.Copy(attrs, body.Attributes)
	return &hclsyntax.Body{Attributes: attrs, Blocks: slices.Clone(body.Blocks), SrcRange: body.SrcRange, EndRange: body.EndRange}
}

// joined is a JSON body together with its escaping block.
type joined struct {
	hcl.Body
	parts []hcl.Body
}

// join adds the content of an escaping block to the body that held it.
func join(body, escaped hcl.Body) (hcl.Body, hcl.Diagnostics) {
	outer, outerNative := body.(*hclsyntax.Body)
	inner, innerNative := escaped.(*hclsyntax.Body)
	if !outerNative || !innerNative {
		parts := []hcl.Body{body, escaped}
		return joined{hcl.MergeBodies(parts), parts}, nil
	}
	var diags hcl.Diagnostics
	both := copyBody(outer)
	for _, name := range slices.Sorted(maps.Keys(inner.Attributes)) {
		if first, ok := both.Attributes[name]; ok {
			diags = append(diags, diag.ErrorAt(inner.Attributes[name].NameRange, "Duplicate argument",
				"The argument %q is already set at %s. Remove one of them.", name, first.NameRange)...)
		}
		both.Attributes[name] = inner.Attributes[name]
	}
	both.Blocks = append(both.Blocks, inner.Blocks...)
	return both, diags
}

// override lays one body over another: each argument, and each type of block, replaces its namesakes.
func override(base, top hcl.Body) hcl.Body {
	lower, lowerNative := base.(*hclsyntax.Body)
	upper, upperNative := top.(*hclsyntax.Body)
	if !lowerNative || !upperNative {
		return overlay{base, top}
	}
	replaced := argumentNames(upper)
	merged := copyBody(lower)
	maps.DeleteFunc(merged.Attributes, func(name string, _ *hclsyntax.Attribute) bool { return replaced[name] })
	maps.Copy(merged.Attributes, upper.Attributes)
	merged.Blocks = slices.DeleteFunc(merged.Blocks, func(block *hclsyntax.Block) bool { return replaced[blockName(block.Type, block.Labels)] })
	merged.Blocks = append(merged.Blocks, upper.Blocks...)
	return merged
}

// blockName is the type of the blocks that a block stands for.
func blockName(blockType string, labels []string) string {
	if blockType == "dynamic" && len(labels) > 0 {
		return labels[0]
	}
	return blockType
}

// overlay is override where JSON is involved, and only a schema can tell arguments from blocks.
type overlay struct{ base, top hcl.Body }

func (o overlay) Content(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	lower, lowerDiags := o.base.Content(allOptional(schema))
	upper, upperDiags := o.top.Content(allOptional(schema))
	content, diags := o.merge(schema, lower, upper)
	return content, slices.Concat(lowerDiags, upperDiags, diags)
}

func (o overlay) PartialContent(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	lower, lowerRest, lowerDiags := split(o.base, allOptional(schema))
	upper, upperRest, upperDiags := split(o.top, allOptional(schema))
	content, diags := o.merge(schema, lower, upper)
	return content, overlay{lowerRest, upperRest}, slices.Concat(lowerDiags, upperDiags, diags)
}

func (o overlay) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	lower, lowerDiags := o.base.JustAttributes()
	upper, upperDiags := o.top.JustAttributes()
	attrs := hcl.Attributes{}
	maps.Copy(attrs, lower)
	maps.Copy(attrs, upper)
	return attrs, slices.Concat(lowerDiags, upperDiags)
}

func (o overlay) MissingItemRange() hcl.Range { return o.base.MissingItemRange() }

func (o overlay) merge(schema *hcl.BodySchema, lower, upper *hcl.BodyContent) (*hcl.BodyContent, hcl.Diagnostics) {
	replaced := argumentNames(o.top)
	content := &hcl.BodyContent{Attributes: hcl.Attributes{}, MissingItemRange: o.MissingItemRange()}
	for name, attr := range lower.Attributes {
		if !replaced[name] {
			content.Attributes[name] = attr
		}
	}
	maps.Copy(content.Attributes, upper.Attributes)
	for _, block := range lower.Blocks {
		if !replaced[blockName(block.Type, block.Labels)] {
			content.Blocks = append(content.Blocks, block)
		}
	}
	content.Blocks = append(content.Blocks, upper.Blocks...)
	var diags hcl.Diagnostics
	for _, attr := range schema.Attributes {
		if attr.Required && content.Attributes[attr.Name] == nil {
			diags = append(diags, missingArgument(content.MissingItemRange, attr.Name)...)
		}
	}
	return content, diags
}

func missingArgument(at hcl.Range, name string) hcl.Diagnostics {
	return diag.ErrorAt(at, "Missing required argument", "This block must set %q.", name)
}

func allOptional(schema *hcl.BodySchema) *hcl.BodySchema {
	relaxed := &hcl.BodySchema{Blocks: schema.Blocks}
	for _, attr := range schema.Attributes {
		relaxed.Attributes = append(relaxed.Attributes, hcl.AttributeSchema{Name: attr.Name})
	}
	return relaxed
}

// argumentNames gives the names of a body's arguments and blocks, with dynamic blocks by their labels.
func argumentNames(body hcl.Body) map[string]bool {
	names := map[string]bool{}
	switch body := body.(type) {
	case *hclsyntax.Body:
		for name := range body.Attributes {
			names[name] = true
		}
		for _, block := range body.Blocks {
			names[blockName(block.Type, block.Labels)] = true
		}
	case overlay:
		names = argumentNames(body.base)
		maps.Copy(names, argumentNames(body.top))
	case joined:
		for _, part := range body.parts {
			maps.Copy(names, argumentNames(part))
		}
	default:
		dynamic, rest, _ := body.PartialContent(schemaOf("", "dynamic type"))
		for _, block := range dynamic.Blocks {
			names[block.Labels[0]] = true
		}
		attrs, _ := rest.JustAttributes()
		for name := range attrs {
			names[name] = true
		}
	}
	return names
}
