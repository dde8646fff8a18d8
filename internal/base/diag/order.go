package diag

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// Sorted orders diagnostics that were found concurrently: warnings first, then by place.
// It drops repeats, such as one error that every instance of a block gives.
func Sorted(diags hcl.Diagnostics) hcl.Diagnostics {
	place := func(d *hcl.Diagnostic) hcl.Range {
		if d.Subject == nil {
			return hcl.Range{}
		}
		return *d.Subject
	}
	compare := func(a, b *hcl.Diagnostic) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(place(a).Filename, place(b).Filename),
			cmp.Compare(place(a).Start.Byte, place(b).Start.Byte), cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	}
	sorted := slices.SortedFunc(slices.Values(diags), func(a, b *hcl.Diagnostic) int {
		return cmp.Or(compare(a, b), cmp.Compare(NotesOf(a).Address, NotesOf(b).Address))
	})
	return slices.CompactFunc(sorted, func(a, b *hcl.Diagnostic) bool {
		return compare(a, b) == 0 && (a.Subject != nil || NotesOf(a).Address == NotesOf(b).Address)
	})
}

// AsWarnings turns errors into warnings.
func AsWarnings(diags hcl.Diagnostics) hcl.Diagnostics {
	return rewrite(diags, func(d *hcl.Diagnostic) { d.Severity = hcl.DiagWarning })
}
