// Package term makes text safe and pleasant on a terminal.
package term

import (
	"fmt"
	"strings"
	"unicode"
)

// Palette colours text, or leaves it alone if it is false.
type Palette bool

func (p Palette) paint(code, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold is for headings.
func (p Palette) Bold(text string) string { return p.paint("1", text) }

// Dim is for asides.
func (p Palette) Dim(text string) string { return p.paint("90", text) }

// Underline is for the source text at fault.
func (p Palette) Underline(text string) string { return p.paint("4", text) }

// Red is for errors and deletions.
func (p Palette) Red(text string) string { return p.paint("31", text) }

// Green is for success and additions.
func (p Palette) Green(text string) string { return p.paint("32", text) }

// Yellow is for warnings and changes.
func (p Palette) Yellow(text string) string { return p.paint("33", text) }

// Cyan is for reads and remarks.
func (p Palette) Cyan(text string) string { return p.paint("36", text) }

// Clean spells out the characters with which text from a file, AWS or a container could
// command the terminal or reorder what it shows. Newlines and tabs stay.
func Clean(text string) string {
	unsafe := func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}
	if text = strings.ToValidUTF8(text, "\uFFFD"); !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var clean strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unsafe(r) {
			fmt.Fprintf(&clean, `\u%04x`, r)
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

// Line is Clean for text that must stay on one line.
func Line(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }
