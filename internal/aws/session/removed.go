package session

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/schema"
)

// Removed implements model.WithRemovedArguments. EC2's platforms went with EC2-Classic, so there is no lookup left to skip.
func (Settings) Removed() *schema.Removed {
	return &schema.Removed{
		Arguments: map[string]cty.Type{"shared_credentials_file": cty.String, "s3_force_path_style": cty.Bool, "skip_get_ec2_platforms": cty.Bool},
		Advice: "Write shared_credentials_file as a list in shared_credentials_files, and s3_force_path_style as s3_use_path_style. " +
			"Leave out skip_get_ec2_platforms.",
		Fold: func(old, values map[string]cty.Value) error {
			if file := old["shared_credentials_file"]; !schema.Unset(file) {
				if !values["shared_credentials_files"].IsNull() {
					return errors.New("shared_credentials_file and shared_credentials_files cannot both be set")
				}
				values["shared_credentials_files"] = cty.ListVal([]cty.Value{file})
			}
			return schema.Rename(old, values, "s3_force_path_style", "s3_use_path_style")
		},
	}
}
