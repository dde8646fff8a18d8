package cli

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/hashicorp/hcl/v2"

	"berth/internal/aws"
	"berth/internal/aws/native"
	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/base/diag"
	"berth/internal/base/disk"
	"berth/internal/base/term"
	"berth/internal/engine/broker"
	"berth/internal/engine/plan"
	"berth/internal/install/lockfile"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/state"
)

// keepOriginal saves a state that is about to be converted. Its name comes from its bytes, so no later run overwrites it.
func (a *app) keepOriginal(store backend.Store, original []byte) error {
	path := local.StateFile
	if file, isLocal := store.(*local.File); isLocal {
		path = file.Path
		if file.Backup == "-" {
			return nil
		}
	}
	sum := sha256.Sum256(original)
	path = fmt.Sprintf("%s.original-%x.backup", path, sum[:4])
	if err := disk.Write(path, original); err != nil {
		return err
	}
	if line := "The state is converted from an older form. Its original is kept in " + path + "."; a.stream {
		a.view.Say("%s", line)
	} else {
		_, _ = fmt.Fprintln(a.human.Err, term.Clean(line))
	}
	return nil
}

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
		"An apply raises the stored schema version of %s, as AWS provider %s would. The configuration pins %q, and a provider refuses versions newer than its own. "+
			"To go back to that provider you would need the original state, which berth keeps as a backup.",
		strings.Join(slices.Compact(raised), ", "), aws.OfficialVersion, strings.Join(pins, ", "))
}
