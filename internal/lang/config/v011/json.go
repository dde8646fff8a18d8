package v011

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/hcl/token"
	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/diag"
	"berth/internal/base/nesting"
)

// IsJSON reports whether the file is in the JSON syntax. Its translation is in the native one all the same.
func (f File) IsJSON() bool { return strings.HasSuffix(f.Name, ".json") }

// modernKey matches what generators of modern JSON write, and 0.11 refuses.
var modernKey = regexp.MustCompile(`"(//|for_each|required_providers)"\s*:`)

// parseJSON builds the tree that the native syntax would give. HCL 1's own JSON parser keeps no positions.
func (f *file) parseJSON() hcl.Diagnostics {
	if diags := nesting.CheckJSON(f.Text, f.Name); diags != nil {
		return diags
	}
	var valid json.RawMessage
	if err, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(f.Text, &valid)); bad {
		return diag.ErrorAt(f.rangeOf(span{int(err.Offset) - 1, int(err.Offset)}), syntaxError,
			"This is not valid JSON. Look for a missing or extra comma, quote or bracket.")
	}
	r := jsonReader{json.NewDecoder(bytes.NewReader(f.Text)), f.Text}
	r.UseNumber()
	if f.root = r.value(); !f.root.isObject() {
		return diag.ErrorAt(f.rangeOf(f.root.span), syntaxError, "A configuration in JSON must be one object.")
	}
	f.root.items = labelled(f.root.items, labels)
	for _, it := range f.root.items {
		it.value.items = labelled(it.value.items, innerLabels[it.name()])
	}
	return nil
}

// innerLabels is how many labels the blocks within each kind of top-level block have.
var innerLabels = map[string]map[string]int{"terraform": {"backend": 1}, "resource": {"provisioner": 1}}

// labelled turns the outer levels of a block's object into its labels.
func labelled(items []*item, counts map[string]int) (blocks []*item) {
	for _, it := range items {
		if len(it.keys) > counts[it.name()] || !it.value.isObject() {
			blocks = append(blocks, it)
			continue
		}
		for _, inner := range it.value.items {
			deeper := *inner
			deeper.keys = slices.Concat(it.keys, inner.keys)
			blocks = append(blocks, labelled([]*item{&deeper}, counts)...)
		}
	}
	return blocks
}

// jsonReader reads text that is known to be valid.
type jsonReader struct {
	*json.Decoder
	text []byte
}

func (r jsonReader) next() (json.Token, span) {
	start := len(r.text) - len(bytes.TrimLeft(r.text[r.InputOffset():], " \t\r\n,:"))
	t, _ := r.Token() // The text is valid.
	return t, span{start, int(r.InputOffset())}
}

func (r jsonReader) value() *node {
	t, at := r.next()
	n := &node{span: at, token: token.Token{Type: token.STRING, Text: string(r.text[at.start:at.end])}} // 0.11 took null for an empty string.
	switch t := t.(type) {
	case string:
		n.text = t
	case bool:
		n.token.Type = token.BOOL
	case json.Number:
		n.token.Type = token.NUMBER
		if strings.ContainsAny(n.token.Text, ".eE") {
			n.token.Type = token.FLOAT
		}
	case json.Delim:
		n.token.Type = token.LBRACK
		if t == '{' {
			n.token.Type = token.LBRACE
		}
		for r.More() {
			if n.isObject() {
				n.items = append(n.items, r.member()...)
			} else {
				n.elements = append(n.elements, r.value())
			}
		}
		_, closing := r.next()
		n.end = closing.end
	}
	return n
}

// member reads an object as a block, and a list of objects as that block repeated, as HCL 1 did.
func (r jsonReader) member() (items []*item) {
	name, value := r.value(), r.value()
	values := []*node{value}
	if len(value.elements) > 0 && !slices.ContainsFunc(value.elements, func(n *node) bool { return !n.isObject() }) {
		values = value.elements
	}
	for _, n := range values {
		items = append(items, &item{span: n.span, keys: []key{{name.span, name.text}}, assigned: !n.isObject(), value: n})
	}
	items[0].start = name.start
	return items
}
