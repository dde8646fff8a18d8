package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/hashicorp/hcl/v2"

	"berth/internal/aws"
	"berth/internal/aws/native"
	"berth/internal/base/diag"
	"berth/internal/engine/broker"
	"berth/internal/engine/plan"
	"berth/internal/install/lockfile"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/state"
)

// outgrownPins warns if the plan raises a native type's stored schema version while the configuration
// pins an older AWS provider, which refuses a state that holds a version it does not know.
func outgrownPins(root *config.Tree, stored *state.State, made *plan.Plan) hcl.Diagnostics {
	official := addr.ImpliedProvider("aws")
	var pins []string
	for _, required := range root.Requirements() {
		if required.Provider == official {
			pins = required.Constraints
		}
	}
	constraints, err := lockfile.ParseConstraints(pins)
	if err != nil || constraints.Allow(versions.MustParseVersion(aws.OfficialVersion)) {
		return nil
	}
	var raised []string
	for at, object := range stored.Objects {
		current := made.Schemas[broker.TypeOf(official, at.Resource)]
		if object.Provider.Provider == official && at.Mode == addr.Managed && current != nil && object.Version < current.Version &&
			slices.ContainsFunc(aws.NativeTypes(), func(t native.Type) bool { return slices.Contains(t.Names(), at.Type) }) {
			raised = append(raised, fmt.Sprintf("%s from %d to %d", at.Type, object.Version, current.Version))
		}
	}
	slices.Sort(raised)
	if len(raised) == 0 {
		return nil
	}
	return diag.Warning("The pinned AWS provider may not read this state again",
		"An apply raises the stored schema version of %s, as AWS provider %s would. "+
			"The configuration pins %q, and a provider refuses versions newer than its own. "+
			"To go back to that provider you would need the original state, which berth keeps as a backup.",
		strings.Join(slices.Compact(raised), ", "), aws.OfficialVersion, strings.Join(pins, ", "))
}
