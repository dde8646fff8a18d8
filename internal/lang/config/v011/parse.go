package v011

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/hcl/scanner"
	hclstrconv "github.com/hashicorp/hcl/hcl/strconv"
	"github.com/hashicorp/hcl/hcl/token"
	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/diag"
	"berth/internal/base/nesting"
)

const syntaxError = "Invalid Terraform 0.11 syntax"

// span is a stretch of a file's bytes.
type span struct{ start, end int }

func spanOf(t token.Token) span {
	return span{t.Pos.Offset, t.Pos.Offset + len(strings.TrimSuffix(t.Text, "\n"))}
}

// node is a value as HCL 1 has it: an object, a list, or else a single token.
type node struct {
	span
	token    token.Token // LBRACE for an object, LBRACK for a list.
	text     string      // The value of a string or heredoc.
	elements []*node
	items    []*item
}

func (n *node) isObject() bool { return n.token.Type == token.LBRACE }
func (n *node) isList() bool   { return n.token.Type == token.LBRACK }
func (n *node) isString() bool { return n.token.Type == token.STRING || n.token.Type == token.HEREDOC }

// all gives an object's items of one name.
func (n *node) all(name string) (found []*item) {
	for _, it := range n.items {
		if it.name() == name {
			found = append(found, it)
		}
	}
	return found
}

// word gives the string that an object has under a name, if any.
func (n *node) word(name string) string {
	if found := n.all(name); found != nil {
		return found[0].value.text
	}
	return ""
}

// item is an argument or a block: HCL 1 does not tell them apart.
type item struct {
	span
	keys     []key
	assigned bool // Written with an equals sign.
	value    *node
}

type key struct {
	span
	text string
}

func (it *item) name() string { return it.keys[0].text }

// content is the item's value, in which any labels are further levels of objects.
func (it *item) content() *node {
	if len(it.keys) == 1 {
		return it.value
	}
	rest := span{it.keys[1].start, it.end}
	return &node{span: rest, token: token.Token{Type: token.LBRACE}, items: []*item{{span: rest, keys: it.keys[1:], value: it.value}}}
}

// UsesModernSyntax reports whether a file has an expression outside quotes, or in JSON a modern key, which 0.11 cannot read.
// It stops at the first, and so costs a modern file next to nothing.
func UsesModernSyntax(source File) bool {
	if source.IsJSON() {
		return modernKey.Match(source.Text)
	}
	s := scanner.New(source.Text)
	s.Error = func(token.Pos, string) {}
	var previous token.Type
	for t := s.Scan(); t.Type != token.EOF; t = s.Scan() {
		if (previous == token.ASSIGN || previous == token.LBRACK) && (t.Type == token.IDENT || t.Text == "(" || t.Text == "!") {
			return true
		}
		if t.Type != token.COMMENT {
			previous = t.Type
		}
	}
	return false
}

// checkTokens refuses what HCL 1's parser would overflow on, panic at or silently drop.
func (f *file) checkTokens() (diags hcl.Diagnostics) {
	fail := func(at span, format string, args ...any) {
		if diags == nil {
			diags = diag.ErrorAt(f.rangeOf(at), syntaxError, format, args...)
		}
	}
	s := scanner.New(f.Text)
	s.Error = func(at token.Pos, message string) {
		fail(span{at.Offset, at.Offset + 1}, "This cannot be read: %s.", message)
	}
	var open []token.Token
	var previous token.Token
	for keys := 0; diags == nil; {
		t := s.Scan()
		switch t.Type {
		case token.COMMENT:
			continue
		case token.LBRACE, token.LBRACK:
			open = append(open, t)
		case token.RBRACE, token.RBRACK:
			if len(open) == 0 || (open[len(open)-1].Type == token.LBRACE) != (t.Type == token.RBRACE) {
				fail(spanOf(t), "This bracket closes nothing. Look for a missing or extra bracket above it.")
			} else {
				open = open[:len(open)-1]
			}
		case token.STRING:
			if _, err := hclstrconv.Unquote(t.Text); err != nil {
				fail(spanOf(t), "This string has an invalid escape, or an interpolation that is not closed.")
			}
		case token.EOF:
			if len(open) > 0 {
				fail(spanOf(open[len(open)-1]), "This bracket is never closed.")
			}
		}
		keys++
		if t.Type != token.IDENT && t.Type != token.STRING {
			keys = 0
		}
		if len(open)+keys > nesting.MaxDepth {
			return tooDeep(f.rangeOf(spanOf(t)))
		}
		if previous.Type == token.ASSIGN && (t.Type == token.EOF || t.Type == token.RBRACE) {
			fail(spanOf(previous), "A value must follow this equals sign.")
		}
		previous = t
		if t.Type == token.EOF {
			break
		}
	}
	return diags
}

func tooDeep(at hcl.Range) hcl.Diagnostics {
	return diag.ErrorAt(at, "Nesting is too deep",
		"Blocks, brackets and interpolations may nest %d deep. Move inner parts into local values.", nesting.MaxDepth)
}

func parseFile(source File) (*file, hcl.Diagnostics) {
	f := newFile(source)
	if f.IsJSON() {
		return f, f.parseJSON()
	}
	if diags := f.checkTokens(); diags != nil {
		return nil, diags
	}
	parsed, err := parser.Parse(f.Text)
	if err != nil {
		at := len(f.Text)
		if placed, ok := errors.AsType[*parser.PosError](err); ok {
			at, err = placed.Pos.Offset, placed.Err
		}
		reason, _, _ := strings.Cut(err.Error(), ": ") // The rest can quote a secret.
		if reason == "expected" {
			reason = "expected a name, an equals sign or a block"
		}
		return nil, diag.ErrorAt(f.rangeOf(span{at, at + 1}), syntaxError, "This cannot be read: %s.", reason)
	}
	for _, group := range parsed.Comments {
		for _, c := range group.List {
			f.comments = append(f.comments, comment{span: span{c.Start.Offset, c.Start.Offset + len(c.Text)}, text: c.Text})
		}
	}
	f.root = &node{span: span{0, len(f.Text)}, token: token.Token{Type: token.LBRACE}}
	if list, ok := parsed.Node.(*ast.ObjectList); ok {
		f.root.items = itemsOf(list)
	}
	return f, nil
}

func itemsOf(list *ast.ObjectList) (items []*item) {
	for _, written := range list.Items {
		it := &item{assigned: written.Assign.IsValid(), value: nodeOf(written.Val)}
		for _, k := range written.Keys {
			it.keys = append(it.keys, key{spanOf(k.Token), fmt.Sprint(k.Token.Value())})
		}
		it.span = span{it.keys[0].start, it.value.end}
		items = append(items, it)
	}
	return items
}

func nodeOf(written ast.Node) *node {
	n := &node{}
	switch written := written.(type) {
	case *ast.ObjectType:
		n.span, n.token.Type, n.items = span{written.Lbrace.Offset, written.Rbrace.Offset + 1}, token.LBRACE, itemsOf(written.List)
	case *ast.ListType:
		n.span, n.token.Type = span{written.Lbrack.Offset, written.Rbrack.Offset + 1}, token.LBRACK
		for _, element := range written.List {
			n.elements = append(n.elements, nodeOf(element))
		}
	case *ast.LiteralType:
		n.span, n.token = spanOf(written.Token), written.Token
		if n.isString() {
			n.text = fmt.Sprint(written.Token.Value())
		}
	}
	return n
}
