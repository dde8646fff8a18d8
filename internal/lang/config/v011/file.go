package v011

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
)

// File is decoded text, with LF line ends.
type File struct {
	Name     string
	Text     []byte
	Override bool
}

// file is a parsed File, and the comments that have yet to be written out.
type file struct {
	File
	root     *node
	comments []comment
	lines    []int // Where each starts.
}

type comment struct {
	span
	text    string
	written bool
}

func newFile(source File) *file {
	f := &file{File: source, lines: []int{0}}
	for offset, b := range source.Text {
		if b == '\n' {
			f.lines = append(f.lines, offset+1)
		}
	}
	return f
}

func (f *file) line(offset int) int { return sort.SearchInts(f.lines, offset+1) }

// longLine is where columns start to count bytes, so that one huge line does not take quadratic time.
const longLine = 4096

func (f *file) position(offset int) hcl.Pos {
	offset = max(0, min(offset, len(f.Text)))
	line := f.line(offset)
	before := f.Text[f.lines[line-1]:offset]
	counted := min(len(before), longLine)
	return hcl.Pos{Line: line, Column: 1 + utf8.RuneCount(before[:counted]) + len(before) - counted, Byte: offset}
}

func (f *file) rangeOf(at span) hcl.Range {
	return hcl.Range{Filename: f.Name, Start: f.position(at.start), End: f.position(max(at.start, at.end))}
}

// take gives the comments that start in a span and are not yet written.
func (f *file) take(within span) (taken []comment) {
	first, _ := slices.BinarySearchFunc(f.comments, within.start, func(c comment, at int) int { return c.start - at })
	for i := first; i < len(f.comments) && f.comments[i].start < within.end; i++ {
		if !f.comments[i].written {
			f.comments[i].written = true
			taken = append(taken, f.comments[i])
		}
	}
	return taken
}

// entry is the modern text for a span. It is empty for something that is dropped.
type entry struct {
	span
	text string
}

// layOut writes entries one to a line, among the comments and blank lines that stood around them.
// A comment that an entry had no place for goes above it.
func (f *file) layOut(within span, entries []entry, separator string) string {
	var out strings.Builder
	last := within.start
	write := func(at span, text string) {
		if out.Len() > 0 && last < at.start && f.hasBlankLine(span{last, at.start}) {
			out.WriteString("\n")
		}
		out.WriteString(text)
		last = max(last, at.end)
	}
	for i, e := range entries {
		for _, c := range f.take(span{min(last, e.start), e.end}) {
			write(span{min(c.start, e.start), min(c.end, e.start)}, c.text+"\n")
		}
		if e.text == "" {
			continue
		}
		if !endsInHeredoc(e.text) || separator != "" {
			write(e.span, e.text+separator)
			for _, c := range f.take(span{e.end, min(f.endOfLine(e.end), startOf(entries, i+1, within.end))}) {
				out.WriteString(" " + c.text)
				last = max(last, c.end)
			}
			out.WriteString("\n")
		} else {
			write(e.span, e.text)
		}
	}
	for _, c := range f.take(within) {
		write(c.span, c.text+"\n")
	}
	return out.String()
}

func startOf(entries []entry, i, otherwise int) int {
	if i < len(entries) {
		return entries[i].start
	}
	return otherwise
}

func (f *file) endOfLine(offset int) int {
	if line := f.line(offset); line < len(f.lines) {
		return f.lines[line]
	}
	return len(f.Text)
}

func (f *file) hasBlankLine(between span) bool {
	for line := f.line(between.start); line < len(f.lines)-1 && f.lines[line+1] <= between.end; line++ {
		if len(bytes.TrimSpace(f.Text[f.lines[line]:f.lines[line+1]])) == 0 {
			return true
		}
	}
	return false
}

// enclose puts entries between brackets: on one line if they were, or else as layOut has them.
func (f *file) enclose(open, closing string, within span, entries []entry, separator string) string {
	if f.line(within.start) == f.line(within.end-1) && !slices.ContainsFunc(entries, func(e entry) bool { return strings.Contains(e.text, "\n") }) {
		var texts []string
		for _, e := range entries {
			if e.text != "" {
				texts = append(texts, e.text)
			}
		}
		return open + strings.Join(texts, ", ") + closing
	}
	return open + "\n" + f.layOut(within, entries, separator) + closing
}
