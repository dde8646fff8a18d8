package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"berth/internal/base/term"
	"berth/internal/engine/plan"
	"berth/internal/lang/mark"
	"berth/internal/render"
)

var fills = map[plan.Action]string{
	plan.NoOp: "#ffffff", plan.Create: "#d3f5dc", plan.Update: "#fff1bd", plan.Replace: "#ecd9ff",
	plan.Delete: "#ffd6d3", plan.Read: "#d5ecff", plan.Forget: "#e4e4e4",
}

const inferredColor = "#0b62c4"

func nodeLabel(c *plan.Change) string {
	symbol, _ := render.Symbol(c)
	return term.Line(strings.TrimSpace(symbol + " " + c.Addr.String()))
}

func edgeLabel(wait *plan.Wait, secrets *mark.Secrets) string {
	kind := "inferred: "
	if wait.Own == plan.Removal {
		kind = "inferred, on destroy: "
	}
	return kind + term.Line(secrets.ScrubValue(wait.Reason))
}

// Graphviz reads both backslash sequences and HTML entities in a label.
var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// DOT gives the plan's graph for Graphviz. An arrow points at what is needed, and an inferred one is dashed.
func DOT(p *plan.Plan, secrets *mark.Secrets) string {
	var text strings.Builder
	text.WriteString("digraph berth {\n  rankdir = \"RL\";\n  node [shape = box, style = filled, fontname = \"sans-serif\"];\n")
	id := func(at int) string { return `"` + dotText.Replace(term.Line(p.Changes[at].Addr.String())) + `"` }
	for i, c := range p.Changes {
		fmt.Fprintf(&text, "  %s [label = \"%s\", fillcolor = %q];\n", id(i), dotText.Replace(nodeLabel(c)), fills[c.Action])
	}
	for _, e := range Edges(p) {
		fmt.Fprintf(&text, "  %s -> %s", id(e.From), id(e.To))
		if e.Inferred != nil {
			fmt.Fprintf(&text, " [style = dashed, color = %q, fontcolor = %[1]q, label = \"%s\"]",
				inferredColor, dotText.Replace(edgeLabel(e.Inferred, secrets)))
		}
		text.WriteString(";\n")
	}
	return text.String() + "}\n"
}

// mermaidText writes as an entity all that Mermaid might read as syntax, Markdown or HTML.
// That includes the colon, with which Mermaid finds icons and styles inside labels.
func mermaidText(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,_'/", r) {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "#%d;", r)
		}
	}
	return safe.String()
}

// Mermaid gives the same graph as DOT does, as a flowchart.
func Mermaid(p *plan.Plan, secrets *mark.Secrets) string {
	var text strings.Builder
	text.WriteString("flowchart RL\n")
	class := func(action plan.Action) string { return strings.ReplaceAll(string(action), "-", "") }
	used := map[plan.Action]bool{}
	for i, c := range p.Changes {
		used[c.Action] = true
		fmt.Fprintf(&text, "  n%d[\"%s\"]:::%s\n", i, mermaidText(nodeLabel(c)), class(c.Action))
	}
	for _, e := range Edges(p) {
		if e.Inferred == nil {
			fmt.Fprintf(&text, "  n%d --> n%d\n", e.From, e.To)
		} else {
			fmt.Fprintf(&text, "  n%d -.->|\"%s\"| n%d\n", e.From, mermaidText(edgeLabel(e.Inferred, secrets)), e.To)
		}
	}
	for _, action := range slices.Sorted(maps.Keys(used)) {
		fmt.Fprintf(&text, "  classDef %s fill:%s,color:#000\n", class(action), fills[action])
	}
	return text.String()
}
