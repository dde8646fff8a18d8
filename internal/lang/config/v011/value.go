package v011

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/hcl/token"
	"github.com/zclconf/go-cty/cty"
)

// place is where a value is written, which decides what 0.11 made of it.
type place struct {
	// want is the type of a provider's argument. Anywhere else it is dynamic, and every scalar becomes a string.
	want     cty.Type
	constant bool // Strings are not interpolated, nor lists flattened.
	verbatim bool // Numbers and booleans that are written out keep their type.
	exported bool // A root output, which shows HCL 1's own form: an object within an object is a list of one.
	nested   bool // Directly within a list, where lists are not flattened.
}

var (
	storedPlace   = place{want: cty.DynamicPseudoType}
	constantPlace = place{want: cty.DynamicPseudoType, constant: true}
	settingPlace  = place{want: cty.DynamicPseudoType, constant: true, verbatim: true}
	unknownPlace  = place{want: cty.DynamicPseudoType, verbatim: true}
)

func (p place) inner(name string) place {
	switch p.nested = false; {
	case p.want.IsCollectionType():
		p.want = p.want.ElementType()
	case p.want.IsObjectType() && p.want.HasAttribute(name):
		p.want = p.want.AttributeType(name)
	default:
		p.want = cty.DynamicPseudoType
	}
	return p
}

func (p place) wantsList() bool { return p.want.IsListType() || p.want.IsSetType() }

// group is the items of an object that have one name.
type group []*item

func groupsOf(items []*item) (groups []group) {
	positions := map[string]int{}
	for _, it := range items {
		if i, seen := positions[it.name()]; seen {
			groups[i] = append(groups[i], it)
		} else {
			positions[it.name()], groups = len(groups), append(groups, group{it})
		}
	}
	return groups
}

// combined is the one value that HCL 1 makes of a repeated name. Lists are joined, objects are
// merged unless the place takes a list of them, and otherwise the last wins.
func (s scope) combined(g group, asList bool) *node {
	last := g[len(g)-1].content()
	if len(g) == 1 && (!asList || !last.isObject()) {
		return last
	}
	all := &node{span: g[0].content().span, token: last.token}
	if asList {
		all.token.Type = token.LBRACK
	}
	for _, it := range g {
		switch n := it.content(); {
		case n.token.Type != last.token.Type && !asList, !n.isList() && !n.isObject():
			return s.last(g).content()
		case n.isObject() && asList:
			all.elements = append(all.elements, n)
		case n.isObject():
			all.items = merged(all.items, n.items)
		default:
			all.elements = append(all.elements, n.elements...)
		}
	}
	return all
}

func (s scope) last(g group) *item {
	last := g[len(g)-1]
	if len(g) > 1 {
		s.note(last.keys[0].span, "Argument is set twice",
			"%q is also set on line %d. As in 0.11, the last value counts.", last.name(), s.file.line(g[0].start))
	}
	return last
}

// merged lays one object's items over another's.
func merged(base, top []*item) []*item {
	replaced := map[string]bool{}
	for _, it := range top {
		replaced[it.name()] = true
	}
	return append(slices.DeleteFunc(base, func(it *item) bool { return replaced[it.name()] }), top...)
}

func (s scope) value(n *node, at place) (e expr) {
	switch {
	case n.isObject():
		e = s.object(n, at)
	case n.isList():
		e = s.list(n, at)
	case n.isString():
		e = s.fitted(s.text(n, at.constant), at)
	default:
		e = s.scalar(n, at)
	}
	e.text = from(n.span, e.text)
	return e
}

// fitted converts a translated string to the type that its place needs.
func (s scope) fitted(e expr, at place) expr {
	switch {
	case at.want == cty.DynamicPseudoType && (!at.verbatim || at.exported):
		return e.stored()
	case at.want == cty.String:
		return e.asText()
	case !at.want.IsPrimitiveType():
		return e
	case e.blank && e.literal != nil: // A provider took an empty string for an unset number or boolean.
		return expr{text: "null"}
	case e.blank:
		return expr{text: e.within(ordering) + ` == "" ? null : ` + e.within(disjunction), binding: choice}
	case at.want == cty.Bool:
		return e.operand(boolKind)
	}
	return e.operand(floatKind)
}

func (s scope) scalar(n *node, at place) expr {
	var e expr
	var stored string
	var err error
	switch text := n.token.Text; n.token.Type {
	case token.BOOL:
		e, stored = boolLiteral(text == "true"), digit(text == "true")
		if at.want == cty.Number {
			s.needs(n.span, "a boolean as a number")
			return expr{text: stored}
		}
	case token.NUMBER:
		var whole int64
		whole, err = strconv.ParseInt(text, 0, 64)
		if e = intLiteral(whole); e.text != text {
			s.differs(n.span, "0.11 reads a leading zero as octal")
		}
		stored = e.text
		if at.want == cty.Bool {
			return boolLiteral(whole != 0)
		}
	default:
		var fraction float64
		fraction, err = strconv.ParseFloat(text, 64)
		e = floatLiteral(fraction)
		stored = e.text
	}
	if err != nil {
		s.refuse(n.span, "Invalid number", "Terraform 0.11 cannot read this number. Put it in quotes.")
		return stringLiteral("")
	}
	if at.want != cty.String && (at.verbatim || at.want != cty.DynamicPseudoType) {
		e.shape = shape{kind: stringKind, typed: true}
		return e
	}
	result := stringLiteral(stored)
	if result.wasBool = e.kind == boolKind; result.wasBool {
		s.differs(n.span, "0.11 reads "+e.text+" here as the string "+quote(stored))
	}
	return result
}

func (s scope) object(n *node, at place, more ...entry) expr {
	var entries []entry
	var values []expr
	for _, g := range groupsOf(n.items) {
		name, inner := g[0].name(), at.inner(g[0].name())
		value := s.value(s.combined(g, inner.wantsList() || at.exported), inner)
		written := objectKey(name)
		if strings.Contains(name, "$") && !at.constant {
			if e := s.text(&node{span: g[0].keys[0].span, token: token.Token{Type: token.STRING, Text: name}, text: name}, false); e.literal == nil {
				written = "(" + e.asText().text + ")"
			} else {
				written = e.text
			}
		}
		entries, values = append(entries, entry{g[0].span, from(g[0].keys[0].span, written) + " = " + value.text}), append(values, value)
	}
	return expr{shape: mapOf(common(values)), text: s.file.enclose("{", "}", n.span, append(entries, more...), "")}
}

// list splices in the elements that are lists themselves, as 0.11 did.
func (s scope) list(n *node, at place) expr {
	inner := at.inner("")
	if at.want.IsMapType() {
		inner = at
	}
	inner.nested = true
	entries, values := make([]entry, len(n.elements)), make([]expr, len(n.elements))
	for i, element := range n.elements {
		values[i] = s.value(element, inner)
		entries[i] = entry{element.span, values[i].text}
	}
	has := func(k kind) bool { return slices.ContainsFunc(values, func(e expr) bool { return e.kind == k }) }
	switch {
	case at.want.IsMapType():
		s.needs(n.span, "a map written as a list")
		return expr{shape: mapOf(elementsOf(values)), text: s.file.enclose("merge(", ")", n.span, entries, ",")}
	case at.constant || at.nested || !has(listKind) && !has(unknownKind):
		return expr{shape: listOf(common(values)), text: s.file.enclose("[", "]", n.span, entries, ","), filled: len(values) > 0}
	case has(listKind) && at.wantsList() && inner.want.IsPrimitiveType():
		s.needs(n.span, "a list in brackets")
	case has(listKind):
		s.differs(n.span, "0.11 splices a list into the list around it")
	}
	var elements []expr
	for _, e := range values {
		if e.kind == listKind {
			e.shape = e.inner()
		}
		elements = append(elements, e)
	}
	e := expr{shape: listOf(common(elements))}
	switch {
	case !has(listKind):
		e.text = s.file.enclose("flatten([", "])", n.span, entries, ",")
	case len(values) == 1:
		e.text = values[0].text
	default:
		for i, value := range values {
			if value.kind == unknownKind {
				entries[i].text = "flatten([" + value.text + "])"
			} else if value.kind != listKind {
				entries[i].text = "[" + value.text + "]"
			}
		}
		e.text = s.file.enclose("concat(", ")", n.span, entries, ",")
	}
	return e
}
