package v011

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// TranslateValues gives the modern form of a variables file; nil after errors. earlier has the value that
// each variable has without this file, if any. A map here gains the keys of that, as 0.11 merged the two.
func TranslateValues(source File, earlier map[string]cty.Value) (*Modern, hcl.Diagnostics) {
	f, diags := parseFile(source)
	if diags != nil {
		return nil, diags
	}
	s := scope{module: &Module{}, file: f}
	var entries []entry
	for _, g := range groupsOf(f.root.items) {
		n := s.combined(g, false)
		var inherited []entry
		if base := earlier[ModernName(g[0].name())]; n.isObject() && IsMap(base) {
			values := base.AsValueMap()
			for _, name := range slices.Sorted(maps.Keys(values)) {
				if n.all(name) == nil {
					inherited = append(inherited,
						entry{span{n.end - 1, n.end - 1}, objectKey(name) + " = " + string(hclwrite.TokensForValue(values[name]).Bytes())})
				}
			}
			entries = append(entries, s.argument(g[0], g[0].name(), from(n.span, s.object(n, constantPlace, inherited...).text)))
		} else {
			entries = append(entries, s.argument(g[0], g[0].name(), s.value(n, constantPlace).text))
		}
	}
	if s.module.diags.HasErrors() {
		return nil, s.module.diags
	}
	return newModern(f, f.layOut(f.root.span, entries, "")), s.module.diags
}

// IsMap reports whether a value, which may be cty.NilVal, is one that 0.11 would call a map.
func IsMap(value cty.Value) bool {
	return value != cty.NilVal && value.IsKnown() && !value.IsNull() && (value.Type().IsObjectType() || value.Type().IsMapType())
}

// Given is a root variable's value once another is given for it: scalars become strings, and maps are merged.
// earlier may be cty.NilVal.
func Given(earlier, given cty.Value) cty.Value {
	given, _ = cty.Transform(given, func(_ cty.Path, value cty.Value) (cty.Value, error) { // The callback never fails.
		switch {
		case value.IsNull():
		case value.Type() == cty.Bool:
			return cty.StringVal(digit(value.True())), nil
		case value.Type() == cty.Number:
			return cty.StringVal(value.AsBigFloat().Text('f', -1)), nil
		}
		return value, nil
	})
	if !IsMap(earlier) || !IsMap(given) {
		return given
	}
	both := map[string]cty.Value{}
	maps.Copy(both, earlier.AsValueMap())
	maps.Copy(both, given.AsValueMap())
	return cty.ObjectVal(both)
}
