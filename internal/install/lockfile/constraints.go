package lockfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/apparentlymart/go-versions/versions/constraints"
)

// ParseVersion reads a provider's version number.
func ParseVersion(text string) (version versions.Version, err error) {
	defer refuseOverflow(text, &err)
	if version, err = versions.ParseVersion(text); err != nil {
		err = fmt.Errorf("%q is not a version number: %w", text, err)
	}
	return version, err
}

// go-versions panics on a number that does not fit in 64 bits.
func refuseOverflow(text string, err *error) {
	if recover() != nil {
		*err = fmt.Errorf("a number in %q is too large", text)
	}
}

// Constraints is all that a configuration asks of a provider's version.
type Constraints struct{ terms constraints.IntersectionSpec }

// ParseConstraints joins constraints as they are written.
func ParseConstraints(written []string) (all Constraints, err error) {
	defer refuseOverflow(strings.Join(written, ", "), &err)
	for _, text := range written {
		terms, err := constraints.ParseRubyStyleMulti(text)
		if err != nil {
			return all, fmt.Errorf("%q is not a version constraint: %w", text, err)
		}
		all.terms = append(all.terms, terms...)
	}
	return all, nil
}

// Allow reports whether the version will do. A prerelease must be asked for exactly.
func (c Constraints) Allow(version versions.Version) bool {
	if len(c.terms) == 0 {
		return version.Prerelease == ""
	}
	return versions.MeetingConstraints(c.terms).Has(version)
}

type operator struct {
	op       constraints.SelectionOp
	spelling string
}

// operators are in the order that terms with the same boundary take.
var operators = []operator{
	{constraints.OpGreaterThan, "> "},
	{constraints.OpGreaterThanOrEqual, ">= "},
	{constraints.OpEqual, ""},
	{constraints.OpGreaterThanOrEqualPatchOnly, "~> "},
	{constraints.OpGreaterThanOrEqualMinorOnly, "~> "},
	{constraints.OpLessThanOrEqual, "<= "},
	{constraints.OpLessThan, "< "},
	{constraints.OpNotEqual, "!= "},
}

// String is the one spelling that Terraform and OpenTofu accept in a lock file.
func (c Constraints) String() string {
	type term struct {
		boundary versions.Version
		rank     int
	}
	var terms []term
	for _, selection := range c.terms {
		b := selection.Boundary.ConstrainToZero()
		terms = append(terms, term{
			versions.Version{Major: b.Major.Num, Minor: b.Minor.Num, Patch: b.Patch.Num,
				Prerelease: versions.VersionExtra(b.Prerelease), Metadata: versions.VersionExtra(b.Metadata)},
			max(0, slices.IndexFunc(operators, func(o operator) bool { return o.op == selection.Operator })),
		})
	}
	slices.SortFunc(terms, func(a, b term) int {
		return cmp.Or(CompareVersions(a.boundary, b.boundary), cmp.Compare(a.rank, b.rank))
	})
	var spelled []string
	for _, t := range slices.Compact(terms) {
		number := t.boundary.String()
		if operators[t.rank].op == constraints.OpGreaterThanOrEqualMinorOnly {
			parts := strings.SplitN(number, ".", 3)
			number = parts[0] + "." + parts[1] + strings.TrimPrefix(parts[2], "0")
		}
		spelled = append(spelled, operators[t.rank].spelling+number)
	}
	return strings.Join(spelled, ", ")
}

// CompareVersions orders versions, oldest first.
func CompareVersions(a, b versions.Version) int {
	switch {
	case a.LessThan(b):
		return -1
	case b.LessThan(a):
		return 1
	}
	return cmp.Compare(a.Metadata, b.Metadata)
}
