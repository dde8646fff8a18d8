package sts

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/schema"
)

// Removed implements model.WithRemovedArguments. current = true asked for what is now the default.
func (region) Removed() *schema.Removed {
	return &schema.Removed{
		Arguments: map[string]cty.Type{"current": cty.Bool},
		Advice:    "Leave it out: the provider's region is the default.",
		Fold: func(old, values map[string]cty.Value) error {
			current, _ := old["current"].Unmark()
			if current.RawEquals(cty.True) && (!values["name"].IsNull() || !values["endpoint"].IsNull() || !values["region"].IsNull()) {
				return errors.New("current cannot be set beside a region's name or endpoint")
			}
			return nil
		},
	}
}
