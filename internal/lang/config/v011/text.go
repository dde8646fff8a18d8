package v011

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// piece is part of a template: literal text, or an expression.
type piece struct {
	text   string
	isCode bool
}

func quote(text string) string { return quoted([]piece{{text: text}}) }

func quoted(pieces []piece) string { return `"` + template(pieces, true) + `"` }

// heredoc writes a template as one, if it can be.
func heredoc(pieces []piece, marker string) (string, bool) {
	text := template(pieces, false)
	hasControl := func(p piece) bool {
		return !p.isCode && strings.ContainsFunc(p.text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
	}
	endsEarly := func(line string) bool { return strings.TrimSpace(line) == marker }
	if !hclsyntax.ValidIdentifier(marker) || slices.ContainsFunc(pieces, hasControl) || slices.ContainsFunc(strings.Split(text, "\n"), endsEarly) {
		return "", false
	}
	switch {
	case text == "" || strings.HasSuffix(text, "\n"):
		return "<<" + marker + "\n" + text + marker + "\n", true
	case strings.HasSuffix(text, " ") || strings.HasSuffix(text, "\t"): // 0.11 kept the spaces before the closing marker.
		return "chomp(<<" + marker + "\n" + text + "\n" + marker + "\n)", true
	}
	return "", false
}

func template(pieces []piece, inQuotes bool) string {
	var out strings.Builder
	for i, p := range pieces {
		if p.isCode {
			out.WriteString("${" + p.text + "}")
			continue
		}
		for rest := p.text; rest != ""; {
			r, size := utf8.DecodeRuneInString(rest)
			signs := rest[:len(rest)-len(strings.TrimLeft(rest, "$%"))]
			rest = rest[max(size, len(signs)):]
			switch opens := strings.HasPrefix(rest, "{"); {
			case len(signs) == 1 && opens:
				out.WriteString(signs + signs)
			case signs != "" && signs != "%" && (opens || rest == "" && i+1 < len(pieces)): // No escape keeps these apart from what follows.
				out.WriteString(`${"` + signs + `"}`)
			case signs != "":
				out.WriteString(signs)
			case inQuotes && (r == '"' || r == '\\'):
				out.WriteString(`\` + string(r))
			case inQuotes && r == '\n':
				out.WriteString(`\n`)
			case inQuotes && r == '\t':
				out.WriteString(`\t`)
			case inQuotes && unicode.IsControl(r):
				fmt.Fprintf(&out, `\u%04x`, r)
			default:
				out.WriteRune(r)
			}
		}
	}
	return out.String()
}

// objectKey writes a name as the key of an object.
func objectKey(name string) string {
	if hclsyntax.ValidIdentifier(name) && !slices.Contains([]string{"for", "null", "true", "false"}, name) {
		return name
	}
	return quote(name)
}

// step writes the access to a named part of a value.
func step(name string) string {
	if hclsyntax.ValidIdentifier(name) {
		return "." + name
	}
	return "[" + quote(name) + "]"
}

func isIndex(name string) bool { return name != "" && strings.Trim(name, "0123456789") == "" }
