package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/term"
	"berth/internal/lang/addr"
	"berth/internal/lang/mark"
	"berth/internal/lang/schema"
	"berth/internal/render/diff"
	"berth/internal/state"
)

// Object writes one record of a state as a block.
func (h *Human) Object(at addr.Object, object *state.Object, shape *schema.Block, value cty.Value) {
	status := ""
	if object.Tainted {
		status = " (tainted)"
	}
	printer := diff.Printer{Color: h.Color, Listing: true, Secrets: h.hidden()}
	printer.Body(shape, cty.NilVal, h.shown(value), true)
	h.Print(fmt.Sprintf("# %s:%s\n%s {\n%s}\n", term.Line(at.String()), status, blockHeader(at.Resource), printer.String()))
}

func blockHeader(r addr.Resource) string {
	return fmt.Sprintf("%s %q %q", strings.Replace(r.Mode.String(), "managed", "resource", 1), r.Type, r.Name)
}

// Outputs implements View.
func (h *Human) Outputs(outputs map[string]state.Output) {
	if len(outputs) > 0 {
		h.Print("\n" + h.Color.Bold(h.Color.Green("Outputs:")) + "\n\n" + h.OutputList(outputs))
	}
}

// OutputList is a line for each output, with sensitive ones hidden.
func (h *Human) OutputList(outputs map[string]state.Output) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		shown := "<sensitive>"
		if !outputs[name].Sensitive || h.ShowSensitive {
			shown = Value(outputs[name].Value)
		}
		text.WriteString(term.Line(name) + " = " + shown + "\n")
	}
	return text.String()
}

// Value spells a value as the console does: as an expression that gives the same type.
func Value(v cty.Value) string { return term.Clean(spell(v, "")) }

func spell(v cty.Value, indent string) string {
	switch ty := v.Type(); {
	case v.HasMark(mark.Sensitive):
		return mark.Hidden
	case v.IsMarked():
		return "(ephemeral value)"
	case !v.IsKnown():
		return "(known after apply)"
	case v.IsNull():
		return spellNull(ty)
	case ty == cty.String && strings.Contains(v.AsString(), "\n"):
		return heredoc(v.AsString(), indent)
	case ty == cty.String:
		return fmt.Sprintf("%q", v.AsString())
	case ty == cty.Number:
		return v.AsBigFloat().Text('f', -1)
	case ty == cty.Bool:
		return fmt.Sprint(v.True())
	case ty.IsObjectType():
		return spellElements(v, indent, "{", "}")
	case ty.IsMapType():
		return spellElements(v, indent, "tomap({", "})")
	case ty.IsListType():
		return spellElements(v, indent, "tolist([", "])")
	case ty.IsSetType():
		return spellElements(v, indent, "toset([", "])")
	case ty.IsTupleType():
		return spellElements(v, indent, "[", "]")
	default:
		return ty.FriendlyName()
	}
}

func spellNull(ty cty.Type) string {
	switch {
	case ty == cty.DynamicPseudoType:
		return "null"
	case ty.IsPrimitiveType():
		return "to" + ty.FriendlyName() + "(null)"
	case ty.IsCollectionType():
		kind, element, _ := strings.Cut(ty.FriendlyName(), " ")
		return "to" + kind + "(null) /* " + element + " */"
	default:
		return "null /* " + ty.FriendlyName() + " */"
	}
}

func heredoc(text, indent string) string {
	lines, marker := strings.Split(text, "\n"), "EOT"
	for slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(line) == marker }) {
		marker += "_"
	}
	opening := "<<"
	if indent != "" {
		opening = "<<-"
	}
	return opening + marker + "\n" + indent + strings.Join(append(lines, marker), "\n"+indent)
}

func spellElements(v cty.Value, indent, opening, closing string) string {
	if v.LengthInt() == 0 {
		return opening + closing
	}
	var text strings.Builder
	for key, element := range v.Elements() {
		text.WriteString("\n" + indent + "  ")
		if strings.HasSuffix(opening, "{") {
			text.WriteString(fmt.Sprintf("%q = ", key.AsString()) + spell(element, indent+"  "))
		} else {
			text.WriteString(spell(element, indent+"  ") + ",")
		}
	}
	return opening + text.String() + "\n" + indent + closing
}

// Type spells a type as the console's type function does.
func Type(ty cty.Type) string { return term.Clean(spellType(ty, "")) }

func spellType(ty cty.Type, indent string) string {
	var text strings.Builder
	inner := indent + "    "
	switch {
	case ty.IsObjectType():
		for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
			text.WriteString(inner + name + ": " + spellType(ty.AttributeType(name), inner) + ",\n")
		}
		return "object({\n" + text.String() + indent + "})"
	case ty.IsTupleType():
		for _, element := range ty.TupleElementTypes() {
			text.WriteString(inner + spellType(element, inner) + ",\n")
		}
		return "tuple([\n" + text.String() + indent + "])"
	case ty.IsCollectionType():
		kind, _, _ := strings.Cut(ty.FriendlyName(), " ")
		return kind + "(" + spellType(ty.ElementType(), indent) + ")"
	default:
		return ty.FriendlyName()
	}
}
