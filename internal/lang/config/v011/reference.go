package v011

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hil/ast"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/schema"
)

// reference translates a dotted name, with the key in brackets after it if there is one.
func (in *interpolation) reference(name string, keyNode ast.Node) expr {
	at := in.find(name)
	var index *expr
	if keyNode != nil {
		index = new(in.expr(keyNode))
	}
	parts := strings.Split(name, ".")
	var e expr
	switch root := parts[0]; {
	case len(parts) < 2 || slices.Contains(parts, "") || root == "data" && len(parts) < 4,
		len(parts) < 3 && !slices.Contains([]string{"var", "local", "count", "path", "terraform", "self"}, root):
		in.module.result.Unreadable = true
		in.refuse(at, "Invalid reference",
			"%q names no value in Terraform 0.11. Write var.NAME, local.NAME, module.NAME.OUTPUT or TYPE.NAME.ATTRIBUTE, or $${ for a literal ${.", name)
		return stringLiteral("")
	case root == "var":
		e = descend(expr{shape: in.module.variableShape(parts[1]), text: "var" + step(in.module.variableName(parts[1]))}, parts[2:])
	case root == "local":
		e = descend(expr{shape: in.module.shapeOf(in.module.locals[parts[1]]), text: "local" + step(ModernName(parts[1]))}, parts[2:])
	case root == "module":
		e = descend(expr{shape: in.module.outputShape(parts[1], parts[2]), text: "module" + step(ModernName(parts[1])) + step(ModernName(parts[2]))}, parts[3:])
	case name == "count.index" && in.resource != nil && !in.resource.counted:
		in.needs(at, "count.index without count")
		return intLiteral(0)
	case root == "count":
		e = expr{shape: shape{kind: intKind}, text: "count" + step(parts[1]), natural: true}
	case root == "path" || root == "terraform":
		e = expr{shape: shape{kind: stringKind}, text: root + step(parts[1])}
		if name == "terraform.env" {
			in.needs(at, name)
			e.text = "terraform.workspace"
		} else if (name == "path.module" || name == "path.root") && !in.inPath {
			e.text = "abspath(" + name + ")" // They were absolute.
		}
	case root == "self":
		e = attribute("self", in.resource.schema(), parts[1:], false)
	default:
		e, index = in.resourceReference(at, parts, index)
	}
	e.text = from(at, e.text)
	if index != nil {
		wanted := index.asText()
		if e.kind == listKind {
			wanted = index.operand(intKind)
		}
		e = expr{shape: e.inner(), text: from(span{at.start, in.node.start + in.cursor}, e.text+"["+wanted.text+"]")}
	}
	return e
}

// descend follows names into a value of which there is no schema.
func descend(e expr, names []string) expr {
	for _, name := range names {
		if isIndex(name) {
			e = expr{shape: e.inner(), text: e.text + "[" + name + "]"}
		} else {
			e = expr{shape: e.inner(), text: e.text + step(name)}
		}
	}
	return e
}

// resourceReference gives back the index, unless it has used it to pick an instance.
func (in *interpolation) resourceReference(at span, parts []string, index *expr) (expr, *expr) {
	length := addressLength(parts)
	address, rest := strings.Join(parts[:length], "."), parts[length:]
	modern := append(slices.Clone(parts[:length-1]), ModernName(parts[length-1]))
	if slices.ContainsFunc(modern, func(name string) bool { return !hclsyntax.ValidIdentifier(name) }) {
		in.refuse(at, "Invalid reference", "%q is not the address of a resource: its names may hold only letters, digits, underscores and dashes.", address)
		return stringLiteral(""), nil
	}
	r := in.module.resources[address]
	counted, text, instance := r != nil && r.counted, from(at, strings.Join(modern, ".")), ""
	if len(rest) > 1 && (rest[0] == "*" || isIndex(rest[0])) {
		instance, rest = rest[0], rest[1:]
	}
	switch {
	case instance == "" && len(rest) == 1 && rest[0] == "count" && r != nil:
		in.needs(at, "a resource's count attribute")
		if !counted {
			return intLiteral(1), index
		}
		return expr{shape: shape{kind: intKind}, text: "length(" + text + ")", natural: true}, index
	case instance == "*" && counted && index != nil:
		text, instance, index = text+"["+index.operand(intKind).text+"]", "", nil
	case instance == "" && counted:
		in.needs(at, "a counted resource without an index")
		text += "[0]"
	case instance == "0" && r != nil && !counted:
		in.needs(at, "an index on a resource without count")
	case instance != "":
		text += "[" + instance + "]"
	}
	if strings.HasPrefix(address, "data.terraform_remote_state.") &&
		!slices.Contains([]string{"backend", "config", "defaults", "workspace", "outputs"}, rest[0]) {
		in.needs(at, "remote state without .outputs")
		e := descend(expr{shape: shape{typed: true}, text: text + ".outputs"}, rest)
		if instance == "*" {
			e.shape = listOf(e.shape)
		}
		return e, index
	}
	return attribute(text, r.schema(), rest, instance == "*"), index
}

// attribute reads a path from an instance, or from each of several, as 0.11's flat state had it: in strings and lists.
func attribute(text string, block *schema.Block, path []string, several bool) expr {
	ty, sensitive := cty.DynamicPseudoType, false
	if block != nil {
		ty, sensitive = block.Type(), block.Attributes[path[0]] != nil && block.Attributes[path[0]].Sensitive
	}
	rest := ""
	for i := 0; i < len(path); i++ {
		switch name := path[i]; {
		case ty.IsMapType():
			if ty = ty.ElementType(); ty.IsPrimitiveType() { // The key may have dots.
				name, i = strings.Join(path[i:], "."), len(path)
			}
			rest += "[" + quote(name) + "]"
		case ty.IsSetType() && isIndex(name) && !several:
			text, rest, ty = "tolist("+text+rest+")", "["+name+"]", ty.ElementType()
		case ty.IsListType() && isIndex(name):
			rest, ty = rest+"["+name+"]", ty.ElementType()
		case ty.IsListType() && ty.ElementType().IsObjectType(): // What was once a map is now a list of one block.
			rest, ty, i = rest+"[0]", ty.ElementType(), i-1
		case ty.IsObjectType() && ty.HasAttribute(name):
			rest, ty = rest+step(name), ty.AttributeType(name)
		case ty.IsObjectType() && name == "0" && i > 0: // And what was a list of one block is now an object.
		default:
			rest, ty = descend(expr{text: rest}, path[i:i+1]).text, cty.DynamicPseudoType
		}
	}
	e := expr{shape: shapeOfType(ty), text: text + rest}
	if len(path) == 1 && (path[0] == "id" || path[0] == "arn") {
		e.shape = shape{kind: stringKind}
	}
	e.sensitive = sensitive
	if several {
		e.shape = listOf(e.shape)
	} else if ty.IsSetType() {
		e.text = "tolist(" + e.text + ")"
	}
	if element := e.inner(); e.kind == listKind && element.kind == stringKind && element.typed {
		e.text, e.shape = "[for value in "+e.text+" : tostring(value)]", listOf(shape{kind: stringKind, sensitive: sensitive})
	}
	return e
}

func shapeOfType(ty cty.Type) shape {
	switch {
	case ty.IsPrimitiveType():
		return shape{kind: stringKind, typed: ty != cty.String}
	case ty.IsListType() || ty.IsSetType():
		return listOf(shapeOfType(ty.ElementType()))
	case ty.IsMapType():
		return mapOf(shapeOfType(ty.ElementType()))
	case ty.IsObjectType():
		return shape{kind: mapKind, typed: true}
	}
	return shape{typed: true}
}
