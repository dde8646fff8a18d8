package appautoscaling

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/schema"
)

// onlyECS is the default from when nothing else could be scaled.
var onlyECS = map[string]cty.Value{"service_namespace": cty.StringVal("ecs")}

// Removed implements model.WithRemovedArguments.
func (target) Removed() *schema.Removed { return &schema.Removed{Defaults: onlyECS} }

// Removed implements model.WithRemovedArguments: the step scaling arguments move into their block.
func (policy) Removed() *schema.Removed {
	const block = "step_scaling_policy_configuration"
	return &schema.Removed{
		Arguments: map[string]cty.Type{
			"adjustment_type": cty.String, "cooldown": cty.Number, "metric_aggregation_type": cty.String, "min_adjustment_magnitude": cty.Number,
			"step_adjustment": cty.Set(cty.Object(map[string]cty.Type{
				"metric_interval_lower_bound": cty.String, "metric_interval_upper_bound": cty.String, "scaling_adjustment": cty.Number,
			})),
		},
		Defaults: onlyECS,
		Advice:   "Move the step scaling arguments into a " + block + " block.",
		Fold: func(old, values map[string]cty.Value) error {
			if !schema.Empty(values[block]) {
				return errors.New("step scaling is set both inside its block and outside")
			}
			steps, _ := old["step_adjustment"].UnmarkDeep()
			if steps.IsNull() {
				return errors.New("step scaling needs a step_adjustment block")
			}
			if steps.IsKnown() {
				for _, step := range steps.Elements() {
					if step.GetAttr("scaling_adjustment").IsNull() {
						return errors.New("each step_adjustment needs a scaling_adjustment")
					}
				}
			}
			values[block] = cty.ListVal([]cty.Value{cty.ObjectVal(old)})
			return nil
		},
	}
}
