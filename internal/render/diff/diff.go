// Package diff writes the difference between two values as Terraform shows it.
// cty.NilVal stands for a side that does not have the value at all.
package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/term"
	"berth/internal/lang/mark"
	"berth/internal/lang/schema"
)

// Printer writes diffs. Sensitive parts never reach its output.
type Printer struct {
	Color term.Palette
	// Replace lists the paths that force replacement.
	Replace []cty.Path
	// Listing writes one value in full with no symbols, as state is shown.
	Listing bool
	// Secrets hides copies of sensitive text that have lost their mark. It may be nil.
	Secrets *mark.Secrets
	// Document gives the meaning of a top-level attribute that holds JSON, without what is only spelling. It may be nil.
	Document func(attribute, text string) (string, bool)

	out strings.Builder
}

func (p *Printer) String() string { return p.out.String() }

// pair is one value on both sides.
type pair struct {
	before, after cty.Value
	path          cty.Path // Nil where it can no longer match a path in Replace.
}

type action uint8

const (
	same action = iota
	add
	remove
	change
)

func absent(v cty.Value) bool { return v == cty.NilVal || v.IsNull() }

func (v pair) action() action {
	switch {
	case absent(v.before) && absent(v.after) && (v.before == cty.NilVal) == (v.after == cty.NilVal):
		return same
	case absent(v.before) && v.after != cty.NilVal:
		return add
	case absent(v.after):
		return remove
	case v.before.RawEquals(v.after) && v.after.IsWhollyKnown():
		return same
	default:
		return change
	}
}

func (v pair) sensitive() bool {
	return v.before != cty.NilVal && v.before.IsMarked() || v.after != cty.NilVal && v.after.IsMarked()
}

// either is a side that is there, the later if both are.
func (v pair) either() cty.Value {
	if absent(v.after) && v.before != cty.NilVal {
		return v.before
	}
	return v.after
}

func (p *Printer) write(texts ...string) {
	for _, text := range texts {
		p.out.WriteString(text)
	}
}

// start begins a line at a depth, with the action's symbol in the margin.
func (p *Printer) start(depth int, a action) {
	symbol := [...]string{" ", p.Color.Green("+"), p.Color.Red("-"), p.Color.Yellow("~")}[a]
	if p.Listing {
		p.write(strings.Repeat("    ", depth))
	} else {
		p.write(strings.Repeat("    ", depth), "  ", symbol, " ")
	}
}

func (p *Printer) hidden(depth, count int, noun string) {
	if count == 0 {
		return
	}
	if count > 1 {
		noun += "s"
	}
	p.start(depth, same)
	p.write(p.Color.Dim(fmt.Sprintf("# (%d unchanged %s hidden)", count, noun)), "\n")
}

func (p *Printer) forces(v pair) string {
	if v.path != nil && v.action() != same && slices.ContainsFunc(p.Replace, v.path.Equals) {
		return " " + p.Color.Red("# forces replacement")
	}
	return ""
}

// forcesWithin is like forces, for a value that is shown as one piece, so that paths inside it have no line of their own.
func (p *Printer) forcesWithin(v pair) string {
	if v.path != nil && v.action() != same && slices.ContainsFunc(p.Replace, func(path cty.Path) bool { return path.HasPrefix(v.path) }) {
		return " " + p.Color.Red("# forces replacement")
	}
	return ""
}

// Body writes the lines inside a resource's braces. full shows what stays the same too.
func (p *Printer) Body(shape *schema.Block, before, after cty.Value, full bool) {
	p.body(shape, pair{before, after, cty.Path{}}, 1, full || p.Listing)
}

// Attribute writes one line such as an output's, with its name padded to a width.
func (p *Printer) Attribute(name string, width int, before, after cty.Value) {
	p.attribute(name, width, pair{before: before, after: after}, 0, false)
}

func member(object cty.Value, name string) cty.Value {
	switch {
	case absent(object):
		return cty.NilVal
	case !object.IsKnown():
		return cty.DynamicVal
	case object.Type().IsObjectType() && object.Type().HasAttribute(name):
		return object.GetAttr(name)
	case object.Type().IsMapType() && object.HasIndex(cty.StringVal(name)).True():
		return object.Index(cty.StringVal(name))
	}
	return cty.NilVal
}

func (v pair) member(name string) pair {
	child := pair{before: member(v.before, name), after: member(v.after, name)}
	if v.path != nil && v.either().Type().IsMapType() {
		child.path = v.path.IndexString(name)
	} else if v.path != nil {
		child.path = v.path.GetAttr(name)
	}
	return child
}

// blank reports whether an attribute holds nothing worth a line on either side.
func (v pair) blank() bool {
	empty := func(side cty.Value) bool { return absent(side) || side.RawEquals(cty.StringVal("")) }
	return empty(v.before) && empty(v.after) && (v.before == cty.NilVal || v.after == cty.NilVal || v.action() == same)
}

func (p *Printer) body(shape *schema.Block, v pair, depth int, full bool) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(shape.Attributes)), func(name string) bool { return v.member(name).blank() })
	width, unchanged := 0, 0
	for _, name := range names {
		width = max(width, len(name))
	}
	for _, name := range names {
		identifying := name == "id" || name == "name" || name == "tags"
		if attr := v.member(name); attr.action() != same || full || identifying {
			p.attribute(name, width, attr, depth, full || identifying && attr.action() == same)
		} else {
			unchanged++
		}
	}
	p.hidden(depth, unchanged, "attribute")

	unchanged = 0
	spaced := len(names) == 0
	for _, name := range slices.Sorted(maps.Keys(shape.Blocks)) {
		first := true
		for _, block := range blocksOf(shape.Blocks[name], v.member(name)) {
			if block.action() == same && !full {
				unchanged++
				continue
			}
			if first && !spaced {
				p.write("\n")
			}
			first, spaced = false, false
			p.block(name, shape.Blocks[name].Block, block, depth, full)
		}
	}
	if unchanged > 0 && !spaced {
		p.write("\n")
	}
	p.hidden(depth, unchanged, "block")
}

// labelled is one block, or one element of a list.
type labelled struct {
	pair
	label string
}

func blocksOf(nested *schema.NestedBlock, v pair) (blocks []labelled) {
	switch {
	case absent(v.before) && absent(v.after):
		return nil
	case nested.Nesting == schema.Single || nested.Nesting == schema.Group || v.sensitive() || !absent(v.after) && !v.after.IsKnown():
		return []labelled{{pair: v}}
	case nested.Nesting == schema.Map:
		for _, key := range v.keys() {
			blocks = append(blocks, labelled{v.member(key), quote(key) + " "})
		}
		return blocks
	case nested.Nesting == schema.Set:
		return v.setElements()
	default:
		return v.byPosition()
	}
}

func (p *Printer) block(name string, shape *schema.Block, v labelled, depth int, full bool) {
	p.start(depth, v.action())
	switch {
	case v.sensitive():
		p.write(name, " {", p.forcesWithin(v.pair), "\n")
		p.start(depth+1, same)
		p.write(p.Color.Dim("# This block is or was sensitive, so its contents are not shown."), "\n")
	case !absent(v.after) && !v.after.IsKnown():
		p.write(name, " (known after apply)", p.forcesWithin(v.pair), "\n")
		return
	default:
		note := p.forces(v.pair)
		if parent := v.pair; len(v.path) > 0 && note == "" {
			if _, indexed := v.path[len(v.path)-1].(cty.IndexStep); indexed {
				parent.path = v.path[:len(v.path)-1]
				note = p.forces(parent)
			}
		}
		p.write(name, " ", v.label, "{", note, "\n")
		p.body(shape, v.pair, depth+1, full)
	}
	p.start(depth, same)
	p.write("}\n")
}

func (p *Printer) attribute(name string, width int, v pair, depth int, full bool) {
	p.start(depth, v.action())
	p.write(fmt.Sprintf("%-*s = ", width, name))
	p.value(v, depth, full, !p.Listing && v.action() == remove)
	p.write("\n")
}
