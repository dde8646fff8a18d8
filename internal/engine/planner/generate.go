package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"berth/internal/engine/broker"
	"berth/internal/lang/eval"
	"berth/internal/lang/schema"
	"berth/internal/provider"
)

// generateBlock writes a resource block that describes an imported object.
func generateBlock(b *broker.Broker, h *broker.Handle, one eval.Import, object provider.Object) string {
	var text strings.Builder
	fmt.Fprintf(&text, "resource %q %q {\n", one.To.Type, one.To.Name)
	if one.Written != nil {
		fmt.Fprintf(&text, "provider = %s\n", one.Written.Name)
	}
	generateBody(&text, h.Schema.Block, h.Marked(describingArguments(b, h, object), nil))
	return string(hclwrite.Format([]byte(text.String() + "}\n")))
}

func generateBody(text *strings.Builder, shape *schema.Block, object cty.Value) {
	object, marks := object.Unmark()
	for _, name := range slices.Sorted(maps.Keys(shape.Attributes)) {
		attr, value := shape.Attributes[name], object.GetAttr(name).WithMarks(marks)
		plain, _ := value.UnmarkDeep()
		switch {
		case !attr.Required && plain.IsNull():
		case value.ContainsMarked():
			fmt.Fprintf(text, "%s = null # sensitive\n", name)
		default:
			fmt.Fprintf(text, "%s = %s\n", name, generateValue(plain))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shape.Blocks)) {
		nested := shape.Blocks[name]
		blocks, blockMarks := object.GetAttr(name).Unmark()
		write := func(label string, block cty.Value) {
			fmt.Fprintf(text, "%s %s{\n", name, label)
			generateBody(text, nested.Block, block.WithMarks(marks, blockMarks))
			text.WriteString("}\n")
		}
		switch {
		case blocks.IsNull():
		case nested.Nesting == schema.Single || nested.Nesting == schema.Group:
			write("", blocks)
		default:
			for key, block := range blocks.Elements() {
				if nested.Nesting == schema.Map {
					write(generateValue(key)+" ", block)
				} else {
					write("", block)
				}
			}
		}
	}
}

func generateValue(value cty.Value) string {
	if value.Type() == cty.String && !value.IsNull() && strings.ContainsAny(value.AsString(), "[{") {
		var document ctyjson.SimpleJSONValue
		if document.UnmarshalJSON([]byte(value.AsString())) == nil && !document.Type().IsPrimitiveType() {
			return "jsonencode(" + generateValue(document.Value) + ")"
		}
	}
	return string(hclwrite.TokensForValue(value).Bytes())
}
