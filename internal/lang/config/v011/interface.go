package v011

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// IsReserved reports whether a name, which 0.11 allowed for a variable, is now kept for module blocks.
func IsReserved(name string) bool {
	return slices.Contains([]string{"count", "for_each", "depends_on", "lifecycle", "locals", "provider", "providers", "source", "version"}, name)
}

// ModernName gives today's form of a name from Terraform 0.11, where a name could start with a digit.
func ModernName(name string) string {
	if name != "" && '0' <= name[0] && name[0] <= '9' {
		return "_" + name
	}
	return name
}

const reservedSuffix = "_value"

// variableName is today's name for a variable. The root's reserved names stay, as users' commands hold them.
func (m *Module) variableName(name string) string {
	if IsReserved(name) && !m.opts.Root {
		return name + reservedSuffix
	}
	return ModernName(name)
}

func (m *Module) variableShape(name string) shape { return m.shapeOf(m.variables[name]) }

// variableDefault translates a variable's default. The result has the variable's shape even if there is no default.
func (s scope) variableDefault(it *item) expr {
	e := expr{shape: shape{kind: stringKind}}
	if g := group(it.value.all("default")); g != nil {
		e = s.aside().defaultValue(g)
	}
	if k := map[string]kind{"list": listKind, "map": mapKind}[it.value.word("type")]; k != unknownKind && k != e.kind {
		e.shape = shape{kind: k}
	}
	return e
}

// defaultValue differs from other values in one way: of a map's own repeated keys the last wins, even over a list or map.
func (s scope) defaultValue(g group) expr {
	n := *s.combined(g, false)
	groups := groupsOf(n.items)
	n.items = nil
	for _, repeated := range groups {
		n.items = append(n.items, s.last(repeated))
	}
	slices.SortStableFunc(n.items, func(a, b *item) int { return a.start - b.start })
	return s.value(&n, constantPlace)
}

func (s scope) variableBlock(it *item) entry {
	name := it.keys[1]
	// A list or map may hold anything, and list(any) would want all of its elements alike.
	constraint := "any"
	if s.module.variableShape(name.text).kind == stringKind {
		constraint = "string"
	}
	var entries []entry
	if it.value.all("type") == nil && !s.file.Override {
		entries = append(entries, entry{span{it.value.start, it.value.start}, from(name.span, "type = "+constraint)})
	}
	for _, g := range groupsOf(it.value.items) {
		switch first := g[0]; first.name() {
		case "type":
			s.needsAsWritten(first.value.span, "a type in quotes")
			if !slices.Contains([]string{"string", "list", "map"}, first.value.text) {
				s.module.result.Unreadable = true
				s.refuse(first.value.span, "Invalid variable type", `In Terraform 0.11 a type is "string", "list" or "map".`)
			}
			entries = append(entries, s.argument(first, "type", from(first.value.span, constraint)))
		case "default":
			if !first.assigned {
				s.needsAsWritten(first.keys[0].span, "a map written as a block")
			}
			entries = append(entries, s.argument(first, "default", s.defaultValue(g).text))
		case "description":
			entries = append(entries, s.assign(g, settingPlace))
		default:
			s.module.result.Unreadable = true
			s.refuse(first.keys[0].span, "Unsupported argument",
				"In Terraform 0.11 a variable has only a type, a default and a description, and this module is read as 0.11.")
		}
	}
	if IsReserved(name.text) && !s.module.opts.Root {
		s.needs(name.span, "a variable with a reserved name")
	}
	return s.block(named(it, s.module.variableName(s.modernName(name))), it.value, entries)
}

func (s scope) outputBlock(it *item) entry {
	var entries []entry
	for _, g := range groupsOf(it.value.items) {
		switch g[0].name() {
		case "value":
			if !g[0].assigned {
				s.needsAsWritten(g[0].keys[0].span, "a map written as a block")
			}
			root := s.module.opts.Root
			value := s.value(s.combined(g, false), place{want: cty.DynamicPseudoType, verbatim: root, exported: root})
			entries = append(entries, s.argument(g[0], "value", value.text))
			if root && value.sensitive && it.value.all("sensitive") == nil { // Today a secret leaves only through an output that says so.
				entries = append(entries, entry{span{g[0].end, g[0].end}, from(g[0].span, "sensitive = true")})
			}
		case "depends_on":
			entries = append(entries, s.dependsOn(g))
		case "sensitive":
			entries = append(entries, s.assign(g, place{want: cty.Bool, constant: true}))
		default:
			entries = append(entries, s.assign(g, settingPlace))
		}
	}
	if name := it.keys[1]; !s.module.opts.Root {
		it = named(it, s.modernName(name))
	} else if ModernName(name.text) != name.text { // It stays, as scripts and other states read it.
		s.needs(name.span, "a name that starts with a digit")
	}
	return s.block(it, it.value, entries)
}

func (m *Module) child(call string) *Module {
	if find := m.children[call]; find != nil {
		return find()
	}
	return nil
}

func (m *Module) outputShape(call, output string) shape {
	child := m.child(call)
	if child == nil {
		return shape{typed: true}
	}
	outer := child.depth
	defer func() { child.depth = outer }()
	child.depth = m.depth
	return child.shapeOf(child.outputs[output])
}

// locate gives a source as it is written today. 0.11 took any name of a folder as a local path.
func (m *Module) locate(call, source string) (modern string, child *Module) {
	path := source
	switch {
	case source == "." || source == "..":
		path += "/"
	case strings.Contains(source, ":") || strings.HasPrefix(source, "/"):
		return source, nil
	case !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../"):
		path = "./" + source
	}
	if m.opts.Child != nil {
		if child, exists := m.opts.Child(ModernName(call), path); exists {
			return path, child
		}
	}
	return source, nil
}

func (s scope) moduleBlock(it *item) entry {
	call := it.keys[1].text
	var entries []entry
	for _, g := range groupsOf(it.value.items) {
		switch first := g[0]; first.name() {
		case "source":
			source, _ := s.module.locate(call, s.first(g).value.text)
			if source != first.value.text {
				s.needs(first.value.span, `a module path without "./"`)
			}
			if strings.Contains(source, "${") {
				s.module.result.Unreadable = true
				s.refuse(first.value.span, "Invalid module source address", "In Terraform 0.11 a source cannot hold an interpolation.")
			}
			entries = append(entries, s.argument(first, "source", from(first.value.span, quote(source))))
		case "version":
			entries = append(entries, s.assign(group{s.first(g)}, constantPlace))
		case "providers":
			entries = append(entries, s.passedProviders(g))
		default:
			entries = append(entries, s.moduleArgument(g, s.module.child(call)))
		}
	}
	return s.block(named(it, s.modernName(it.keys[1])), it.value, entries)
}

func (s scope) passedProviders(g group) entry {
	n := s.combined(g, false)
	if !g[0].assigned {
		s.needsAsWritten(g[0].keys[0].span, "a map written as a block")
	}
	if !n.isObject() {
		return s.assign(g, settingPlace)
	}
	var entries []entry
	for _, it := range n.items {
		inChild := *it.value
		inChild.span, inChild.text = it.keys[0].span, it.name()
		entries = append(entries, entry{it.span, s.address(&inChild) + " = " + s.address(it.value)})
	}
	return s.argument(g[0], "providers", from(n.span, s.file.enclose("{", "}", n.span, entries, "")))
}

// moduleArgument lets the child's variable say whether objects make a map or a list.
func (s scope) moduleArgument(g group, child *Module) entry {
	name, wanted := g[0].name(), unknownKind
	if child != nil {
		wanted = child.variableShape(name).kind
	}
	if !g[0].assigned {
		s.needsAsWritten(g[0].keys[0].span, "a map written as a block")
	}
	switch {
	case !IsReserved(name):
	case child == nil || wanted != unknownKind:
		name += reservedSuffix
	case name == "depends_on":
		return s.dependsOn(g)
	}
	if name != g[0].name() && child != nil {
		s.needs(g[0].keys[0].span, "a variable with a reserved name")
	}
	n := s.combined(g, wanted == listKind)
	if wanted == mapKind && len(n.elements) == 1 {
		n = n.elements[0]
	}
	isList := func(element *node) bool {
		return element.isString() && s.aside().value(element, storedPlace).kind == listKind
	}
	if wanted == listKind && child.variables[g[0].name()].quotedType && slices.ContainsFunc(n.elements, isList) {
		s.needs(n.span, "a list in brackets for a 0.11 module")
	}
	return s.argument(g[0], name, s.value(n, storedPlace).text)
}
