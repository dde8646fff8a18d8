package render

import (
	"fmt"
	"math"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/term"
)

// maxRepeats is how many diagnostics with one summary are shown in full.
func (h *Human) maxRepeats(severity hcl.DiagnosticSeverity) int {
	switch {
	case severity == hcl.DiagError && h.ConsolidateErrors:
		return 1
	case severity == hcl.DiagError:
		return 20
	case h.EveryWarning:
		return math.MaxInt
	default:
		return 3
	}
}

// Diagnostics implements View. Errors go to standard error. Warnings are part of a report, as in Terraform.
func (h *Human) Diagnostics(diags hcl.Diagnostics) {
	if len(diags) == 0 {
		return
	}
	var sources map[string][]byte
	if h.Sources != nil {
		sources = h.Sources()
	}
	total, shown := map[string]int{}, map[string]int{}
	for _, d := range diags {
		total[d.Summary]++
	}
	compact := h.CompactWarnings && !diags.HasErrors()
	if compact {
		h.Aside("\nWarnings:\n\n")
	}
	for _, d := range diags {
		limit := h.maxRepeats(d.Severity)
		shown[d.Summary]++
		if shown[d.Summary] > limit || compact && shown[d.Summary] > 1 {
			continue
		}
		e := Explain(d, sources, h.Secrets)
		if more := total[d.Summary] - limit; more > 0 && shown[d.Summary] == limit {
			e.Detail += fmt.Sprintf("\n\n(and %d more like this)", more)
		}
		switch {
		case compact:
			h.Aside(compactWarning(e, total[d.Summary]-1))
		case e.Error:
			h.print(h.Err, h.diagnostic(e))
		default:
			h.Aside(h.diagnostic(e))
		}
	}
	if compact {
		h.Aside("\nTo see the warnings in full, leave out -compact-warnings.\n")
	}
}

func compactWarning(e Explained, more int) string {
	text := "- " + e.Summary + "\n"
	if len(e.Snippets) > 0 {
		text += fmt.Sprintf("  on %s line %d", e.Snippets[0].Range.Filename, e.Snippets[0].Range.Start.Line)
		if more > 0 {
			text += fmt.Sprintf(" (and %d more)", more)
		}
		text += "\n"
	}
	return term.Clean(text)
}

func (h *Human) diagnostic(e Explained) string {
	tint, title := h.Color.Yellow, "Warning: "
	if e.Error {
		tint, title = h.Color.Red, "Error: "
	}
	var text strings.Builder
	text.WriteString(h.Color.Bold(tint(title)) + h.Color.Bold(term.Line(e.Summary)) + "\n\n")
	if e.Address != "" {
		text.WriteString("  with " + term.Line(e.Address) + ",\n")
	}
	for i, s := range e.Snippets {
		h.snippet(&text, s, i == 0)
	}
	if len(e.Values) > 0 {
		text.WriteString(h.Color.Dim("    ├────────────────") + "\n")
	}
	for _, value := range e.Values {
		text.WriteString(h.Color.Dim("    │ ") + h.Color.Bold(term.Line(value.Traversal)) + " " + term.Line(value.Statement) + "\n")
	}
	if e.Address != "" || len(e.Snippets) > 0 {
		text.WriteString("\n")
	}
	text.WriteString(h.wrap(term.Clean(e.Detail), 2))
	body := strings.TrimRight(text.String(), "\n")
	if !h.Color {
		return "\n" + body + "\n"
	}
	return tint("╷") + "\n" + tint("│") + " " + strings.ReplaceAll(body, "\n", "\n"+tint("│")+" ") + "\n" + tint("╵") + "\n"
}

func (h *Human) snippet(text *strings.Builder, s Snippet, first bool) {
	place := fmt.Sprintf("on %s line %d", s.Range.Filename, s.Range.Start.Line)
	if !first {
		place = "and " + place
	}
	if s.Block != "" {
		place += ", in " + s.Block
	}
	if s.Code == "" {
		fmt.Fprintf(text, "  %s, column %d\n", term.Line(place), s.Range.Start.Column)
		return
	}
	fmt.Fprintf(text, "  %s:\n", term.Line(place))
	offset := 0
	for i, line := range strings.Split(s.Code, "\n") {
		start, end := min(max(s.Start-offset, 0), len(line)), min(max(s.End-offset, 0), len(line))
		fmt.Fprintf(text, "%4d: %s%s%s\n", s.Range.Start.Line+i,
			term.Clean(line[:start]), h.Color.Underline(term.Clean(line[start:end])), term.Clean(line[end:]))
		offset += len(line) + 1
	}
}
