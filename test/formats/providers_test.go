package formats

import (
	"path/filepath"
	"strings"
	"testing"
)

// Each folder holds the state and the sandbox's account after that release of the AWS provider applied main.tf:
// 2.70.0 under Terraform 0.11.14, and the others under OpenTofu 1.11.5, on the upgraded text.
func TestStatesOfOlderProvidersOpenWhole(t *testing.T) {
	for _, release := range []string{"2.70.0", "3.74.1", "4.67.0", "5.100.0"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			berth := checkOut(t, "providers", map[string]string{
				"main.tf":                              "main.tf",
				filepath.Join(release, "state.json"):   ".berth/terraform.tfstate",
				filepath.Join(release, "account.json"): ".berth/sandbox/account.json",
			})
			berth.Quiet("-sandbox")
			berth.Apply("-sandbox", "-refresh-only")
			berth.Run("upgrade", "-write")
			berth.Quiet("-sandbox")
			if output := berth.Apply("-sandbox", "-destroy"); !strings.Contains(output, "21 destroyed") {
				t.Error(output)
			}
		})
	}
}
