package planner

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/diag"
	"berth/internal/lang/config"
	"berth/internal/provider/relate"
)

// CheckRules runs a provider's rules on one object. Unless strict is set, a broken rule only warns,
// since a false refusal would block a release.
func CheckRules(root *config.Tree, facts *relate.Facts, skip []string, world *relate.World, o *relate.Object, strict bool) (diags hcl.Diagnostics) {
	for _, rule := range facts.Rules {
		if !slices.Contains(rule.Types, o.Type) || slices.Contains(skip, rule.Name) {
			continue
		}
		var findings []relate.Finding
		diags = append(diags, diag.AsWarnings(diag.Guard(func() { findings = rule.Check(world, o) }))...)
		for _, finding := range findings {
			found := describeFinding(root, rule, o, finding)
			if !strict || rule.Unverified || finding.Warning {
				found = diag.AsWarnings(found)
			}
			diags = append(diags, found...)
		}
	}
	return diag.About(o.Addr, diags)
}

func describeFinding(root *config.Tree, rule relate.Rule, o *relate.Object, finding relate.Finding) hcl.Diagnostics {
	var places []hcl.Range
	if len(finding.At) == 0 {
		finding.At = []relate.Argument{{}}
	}
	for _, argument := range finding.At {
		if argument.Object == nil {
			argument.Object = o
		}
		if block := root.Resource(argument.Object.Addr.Block); block != nil {
			if place := diag.Locate(block.Body, block.Range, argument.Path); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	diags := diag.Error(finding.Title, "%s %s\n\nThis is the check %q; -skip-check=%[3]s turns it off.", finding.Reason, finding.Remedy, rule.Name)
	if len(places) == 0 {
		return diags
	}
	return diag.WithRelated(diag.At(places[0], diags), places[1:]...)
}
