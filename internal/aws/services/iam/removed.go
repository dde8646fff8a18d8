package iam

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/schema"
)

// Removed implements model.WithRemovedArguments. IAM has never let a profile hold more than one role.
func (profile) Removed() *schema.Removed {
	return &schema.Removed{
		Arguments: map[string]cty.Type{"roles": cty.List(cty.String)},
		Advice:    "Write role, with the one role's name.",
		Fold: func(old, values map[string]cty.Value) error {
			switch roles, marks := old["roles"].Unmark(); {
			case roles.IsNull():
			case !values["role"].IsNull():
				return errors.New("roles and role cannot both be set")
			case !roles.IsKnown():
				values["role"] = cty.UnknownVal(cty.String).WithMarks(marks)
			case roles.LengthInt() > 1:
				return errors.New("an instance profile holds only one role")
			case roles.LengthInt() == 1:
				values["role"] = roles.Index(cty.Zero).WithMarks(marks)
			}
			return nil
		},
	}
}
