package schema

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/diag"
)

// Removed holds arguments of a block that only older versions of its provider had. Decode
// rewrites them as today's, with one warning, so they are no part of the block's type and
// never reach a plan or state.
type Removed struct {
	// Arguments gives each one's type. A list or set of objects is written as blocks.
	Arguments map[string]cty.Type
	// Advice is a sentence that says what to write instead.
	Advice string
	// Fold writes what the old arguments mean into the block's values. Those that are
	// not set are null, and any may be unknown or marked. Its error must hold no value.
	Fold func(old, values map[string]cty.Value) error
}

// splitRemoved takes the removed arguments out of a body.
func (d *decoder) splitRemoved(r *Removed, body hcl.Body) (written *hcl.BodyContent, rest hcl.Body) {
	if r == nil {
		return nil, body
	}
	wanted := &hcl.BodySchema{}
	for name, ty := range r.Arguments {
		if blocksForType(ty) != nil {
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: name})
		} else {
			wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
		}
	}
	written, rest, diags := body.PartialContent(wanted)
	if len(written.Attributes)+len(written.Blocks) == 0 {
		return nil, body
	}
	d.diags = append(d.diags, diags...)
	return written, rest
}

func (d *decoder) foldRemoved(r *Removed, written *hcl.BodyContent, values map[string]cty.Value) {
	if written == nil {
		return
	}
	old := map[string]cty.Value{}
	for name, ty := range r.Arguments {
		old[name] = d.argument(argument{Attribute: &Attribute{Type: ty, Optional: true}, name: name, null: cty.NullVal(ty), accepts: ty, asBlocks: blocksForType(ty)}, written)
	}
	var first *hcl.Attribute
	if len(written.Attributes) > 0 {
		first = written.Attributes[slices.Min(slices.Collect(maps.Keys(written.Attributes)))]
	} else {
		first = &hcl.Attribute{Name: written.Blocks[0].Type, Range: written.Blocks[0].DefRange}
	}
	if err := r.Fold(old, values); err != nil {
		d.fail(first.Range, "Invalid "+first.Name, "This is not valid: %s. %s", err, r.Advice)
		return
	}
	d.diags = append(d.diags, diag.WarningAt(first.Range, "Argument was removed from the provider",
		"berth still reads %q, but the official provider no longer does. %s", first.Name, r.Advice)...)
}
