package diag

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// InBody gives each diagnostic without a place the source text of its attribute path,
// or as much of that path as the body spells out, or else the fallback.
func InBody(body hcl.Body, fallback hcl.Range, diags hcl.Diagnostics) hcl.Diagnostics {
	return rewrite(diags, func(d *hcl.Diagnostic) {
		if d.Subject != nil || NotesOf(d).Address != "" {
			return
		}
		if subject := Locate(body, fallback, NotesOf(d).Path); subject.Filename != "" {
			d.Subject = &subject
		}
	})
}

// Locate finds the argument or nested block that an attribute path leads to.
func Locate(body hcl.Body, fallback hcl.Range, path cty.Path) hcl.Range {
	if body == nil || len(path) == 0 {
		return fallback
	}
	step, ok := path[0].(cty.GetAttrStep)
	if !ok {
		return fallback
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: step.Name}}})
	if attr, ok := content.Attributes[step.Name]; ok {
		return attr.Expr.Range()
	}

	content, _, _ = body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: step.Name}, {Type: "dynamic", LabelNames: []string{"type"}},
	}})
	var blocks []*hcl.Block
	for _, block := range content.Blocks {
		if block.Type == step.Name {
			blocks = append(blocks, block)
		} else if block.Labels[0] == step.Name {
			return block.DefRange // Which element a dynamic block made is not on record.
		}
	}
	position, rest := 0, path[1:]
	if len(rest) > 0 {
		if index, ok := rest[0].(cty.IndexStep); ok {
			rest = rest[1:]
			if index.Key.Type() == cty.Number && index.Key.IsKnown() {
				n, _ := index.Key.AsBigFloat().Int64()
				position = int(n)
			} else if len(blocks) > 1 {
				rest = nil // A set element has no position, so the first block stands for all.
			}
		}
	}
	if position < 0 || position >= len(blocks) {
		return fallback
	}
	return Locate(blocks[position].Body, blocks[position].DefRange, rest)
}
