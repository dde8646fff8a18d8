package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"berth/internal/base/diag"
	v011 "berth/internal/lang/config/v011"
)

// report gathers diagnostics, so that one pass finds every independent error.
type report struct{ diags hcl.Diagnostics }

// add keeps the diagnostics and reports whether they are free of errors.
func (r *report) add(diags hcl.Diagnostics) bool {
	r.diags = append(r.diags, diags...)
	return !diags.HasErrors()
}

func (r *report) fail(at hcl.Range, summary, format string, args ...any) {
	r.add(diag.ErrorAt(at, summary, format, args...))
}

func (r *report) warn(at hcl.Range, summary, format string, args ...any) {
	r.add(diag.WarningAt(at, summary, format, args...))
}

// decoder turns declarations into one module.
type decoder struct {
	translated bool // From Terraform 0.11, where a root variable could have any name.
	report
	module *Module
}

// declaration is a block, followed by the blocks that override it.
type declaration []*hcl.Block

func (decl declaration) header() hcl.Range { return decl[0].DefRange }

// fields is what a declaration says once its overrides are applied.
type fields struct {
	attrs     hcl.Attributes
	blocks    map[string]hcl.Blocks // By type.
	lifecycle declaration           // Unlike other blocks, it is overridden argument by argument.
	rest      hcl.Body              // What the schema does not name.
}

func (f fields) expr(name string) hcl.Expression {
	if attr, ok := f.attrs[name]; ok {
		return attr.Expr
	}
	return nil
}

// read merges a declaration that may hold only what the schema names.
func (d *decoder) read(decl declaration, schema *hcl.BodySchema) fields {
	f := fields{attrs: hcl.Attributes{}, blocks: map[string]hcl.Blocks{}}
	for layer, block := range decl {
		content, diags := block.Body.Content(schema)
		d.add(diags)
		d.lay(&f, content, layer > 0)
	}
	return f
}

// readMeta merges a declaration whose other content belongs to a provider or a module.
func (d *decoder) readMeta(decl declaration, schema *hcl.BodySchema) fields {
	f := fields{attrs: hcl.Attributes{}, blocks: map[string]hcl.Blocks{}}
	schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: "_"})
	for layer, block := range decl {
		content, rest, diags := split(block.Body, schema)
		d.add(diags)
		d.lay(&f, content, layer > 0)
		if escape := d.atMostOne(content.Blocks.OfType("_"), "Duplicate escaping block"); escape != nil {
			rest, diags = join(rest, escape.Body)
			d.add(diags)
		}
		if layer > 0 {
			rest = override(f.rest, rest)
		}
		f.rest = rest
	}
	return f
}

func (d *decoder) lay(f *fields, content *hcl.BodyContent, overriding bool) {
	for _, attr := range inSourceOrder(content.Attributes) {
		if !overriding || d.overrides(attr) {
			f.attrs[attr.Name] = attr
		}
	}
	if lifecycle := d.atMostOne(content.Blocks.OfType("lifecycle"), "Duplicate lifecycle block"); lifecycle != nil {
		if overriding && f.lifecycle == nil {
			f.lifecycle = declaration{{Type: "lifecycle", Body: hcl.EmptyBody()}}
		}
		f.lifecycle = append(f.lifecycle, lifecycle)
	}
	for _, block := range content.Blocks {
		if overriding && slices.Contains([]string{"validation", "precondition", "postcondition"}, block.Type) {
			d.fail(block.DefRange, "Can't override "+block.Type+" blocks", "Move this block to the file that holds the original declaration.")
		}
	}
	maps.Copy(f.blocks, content.Blocks.ByType())
}

// overrides reports whether an argument in an override file takes effect.
func (d *decoder) overrides(attr *hcl.Attribute) bool {
	switch attr.Name {
	case "depends_on", "replace_triggered_by", "enabled":
		// OpenTofu drops the last two in silence; obeying them would make the same files plan differently.
		if !isEmpty(attr.Expr) {
			d.fail(attr.NameRange, "Unsupported override", "The %s argument may not be overridden. Set it in the original block.", attr.Name)
		}
		return false
	case "ignore_changes", "providers":
		return !isEmpty(attr.Expr) // As in OpenTofu, an empty one leaves the original in force.
	}
	return true
}

func isEmpty(expr hcl.Expression) bool {
	value, diags := expr.Value(nil)
	return !diags.HasErrors() && value.IsKnown() && !value.IsNull() && value.CanIterateElements() && value.LengthInt() == 0
}

func (d *decoder) atMostOne(blocks []*hcl.Block, summary string) *hcl.Block {
	if len(blocks) == 0 {
		return nil
	}
	for _, extra := range blocks[1:] {
		d.fail(extra.DefRange, summary, "Only one %q block is allowed here, and there is one at %s. Merge the two.", extra.Type, blocks[0].DefRange)
	}
	return blocks[0]
}

// require reports whether all the named arguments are set.
func (d *decoder) require(decl declaration, f fields, names ...string) bool {
	complete := true
	for _, name := range names {
		if f.attrs[name] == nil {
			complete = d.add(missingArgument(decl.header(), name))
		}
	}
	return complete
}

func (d *decoder) reserved(f fields, within string, blockTypes ...string) {
	for _, blockType := range blockTypes {
		for _, block := range f.blocks[blockType] {
			d.fail(block.TypeRange, "Reserved block type name in "+within+" block",
				`The language reserves the name %q here. Remove the block, or if it is not meant for the language, wrap it in a block of type "_".`, blockType)
		}
	}
}

// constant decodes an argument that may refer to nothing.
func constant[T bool | string](d *decoder, f fields, name string, fallback T) T {
	value := fallback
	if expr := f.expr(name); expr != nil {
		diags := gohcl.DecodeExpression(expr, nil, &value)
		d.add(diags[:min(1, len(diags))]) // Any second error only follows from the first.
	}
	return value
}

const nameRule = "Use letters, digits, _ and - in a name, and begin it with a letter or _."

// label reads a label that must be an identifier.
func (d *decoder) label(decl declaration, index int, summary string) string {
	name := decl[0].Labels[index]
	checked := name
	if d.translated && decl[0].Type == "output" { // Terraform 0.11 allowed dots there, and a digit first.
		checked = strings.ReplaceAll(v011.ModernName(name), ".", "-")
	}
	if !hclsyntax.ValidIdentifier(checked) {
		d.fail(decl[0].LabelRanges[index], summary, nameRule)
	}
	return name
}

func (d *decoder) repetition(f, lifecycle fields) Repetition {
	var names []string
	var last hcl.Range
	for _, attr := range []*hcl.Attribute{f.attrs["count"], lifecycle.attrs["enabled"], f.attrs["for_each"]} {
		if attr != nil {
			names, last = append(names, `"`+attr.Name+`"`), attr.NameRange
		}
	}
	if len(names) > 1 {
		list := strings.Join(names, " and ")
		if len(names) == 3 {
			list = `"count", "enabled", and "for_each"`
		}
		d.fail(last, "Invalid combination of "+list, "Each of these decides how many instances there are. Keep only one.")
	}
	return Repetition{Count: f.expr("count"), ForEach: f.expr("for_each"), Enabled: lifecycle.expr("enabled")}
}
