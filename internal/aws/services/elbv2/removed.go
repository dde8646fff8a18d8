package elbv2

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/schema"
)

// Removed implements model.WithRemovedArguments: field and values become the block that field names.
func (condition) Removed() *schema.Removed {
	return &schema.Removed{
		Arguments: map[string]cty.Type{"field": cty.String, "values": cty.Set(cty.String)},
		Advice:    "Write a host_header or path_pattern block with the values instead.",
		Fold:      foldFlatCondition,
	}
}

var flatFields = map[string]string{"host-header": "host_header", "path-pattern": "path_pattern"}

func foldFlatCondition(old, values map[string]cty.Value) error {
	field, marks := old["field"].Unmark()
	switch {
	case field.IsNull() && old["values"].IsNull():
		return nil
	case !field.IsKnown():
		for _, block := range flatFields {
			values[block] = cty.UnknownVal(values[block].Type())
		}
		return nil
	case field.IsNull() || old["values"].IsNull() || flatFields[field.AsString()] == "":
		return errors.New("field must be host-header or path-pattern, and come with values")
	}
	block := flatFields[field.AsString()]
	if written, _ := values[block].Unmark(); !written.IsKnown() || written.LengthInt() > 0 {
		return fmt.Errorf("field and a %s block cannot both be set", block)
	}
	patterns := cty.ObjectVal(map[string]cty.Value{"values": old["values"], "regex_values": cty.NullVal(cty.Set(cty.String))})
	values[block] = cty.ListVal([]cty.Value{patterns}).WithMarks(marks)
	return nil
}
