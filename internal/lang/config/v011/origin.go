package v011

import (
	"reflect"
	"sort"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"berth/internal/base/nesting"
)

// While text is put together, it carries its origins between NUL bytes, which no file may hold.
const fence = "\x00"

// from notes that text stands for a span of the original.
func from(origin span, text string) string {
	return fence + "<" + strconv.Itoa(origin.start) + fence + text + fence + ">" + strconv.Itoa(origin.end) + fence
}

// endsInHeredoc reports whether text ends with a line break, which only a heredoc's does.
func endsInHeredoc(text string) bool {
	for strings.HasSuffix(text, fence) {
		text = text[:strings.LastIndex(text[:len(text)-1], fence)]
	}
	return strings.HasSuffix(text, "\n")
}

// anchor ties an offset in the modern text to one in the original.
type anchor struct{ modern, original int }

// Modern is the translation of one file.
type Modern struct {
	Original File

	text         []byte
	file         *file
	starts, ends []anchor
}

func newModern(f *file, marked string) *Modern {
	m := &Modern{Original: f.File, file: f}
	for i, part := range strings.Split(marked, fence) {
		if i%2 == 0 {
			m.text = append(m.text, part...)
			continue
		}
		offset, _ := strconv.Atoi(part[1:]) // Written by from.
		if part[0] == '<' {
			m.starts = append(m.starts, anchor{len(m.text), offset})
		} else {
			m.ends = append(m.ends, anchor{len(m.text), offset})
		}
	}
	return m
}

// Text is the modern form, in the canonical style.
func (m *Modern) Text() []byte { return hclwrite.Format(m.text) }

// Body parses the modern form. Every range in it, and in the diagnostics, is of the original.
func (m *Modern) Body() (hcl.Body, hcl.Diagnostics) {
	diags := nesting.Check(hclsyntax.LexConfig, m.text, m.file.Name, hcl.InitialPos)
	var parsed *hcl.File
	if diags == nil {
		parsed, diags = hclsyntax.ParseConfig(m.text, m.file.Name, hcl.InitialPos)
	}
	for _, d := range diags {
		d.Context = nil
		if d.Subject != nil {
			d.Subject = m.origin(*d.Subject).Ptr()
		}
	}
	if diags.HasErrors() {
		return nil, diags
	}
	m.relocate(reflect.ValueOf(parsed.Body), map[any]bool{})
	return parsed.Body, diags
}

func (m *Modern) origin(r hcl.Range) hcl.Range {
	at := span{0, len(m.file.Text)}
	if i := sort.Search(len(m.starts), func(i int) bool { return m.starts[i].modern > r.Start.Byte }); i > 0 {
		at.start = m.starts[i-1].original
	}
	if i := sort.Search(len(m.ends), func(i int) bool { return m.ends[i].modern >= r.End.Byte }); i < len(m.ends) {
		at.end = m.ends[i].original
	}
	return m.file.rangeOf(at)
}

// relocate rewrites each range in a syntax tree. HCL has some thirty kinds of node, and no way to visit their ranges.
func (m *Modern) relocate(v reflect.Value, seen map[any]bool) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && !seen[v.Interface()] {
			seen[v.Interface()] = true
			m.relocate(v.Elem(), seen)
		}
	case reflect.Interface:
		if v.Elem().Kind() == reflect.Struct { // A step of a traversal, held by value.
			own := reflect.New(v.Elem().Type()).Elem()
			own.Set(v.Elem())
			m.relocate(own, seen)
			v.Set(own)
		} else {
			m.relocate(v.Elem(), seen)
		}
	case reflect.Slice:
		for i := range v.Len() {
			m.relocate(v.Index(i), seen)
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			m.relocate(value, seen)
		}
	case reflect.Struct:
		if r, ok := v.Addr().Interface().(*hcl.Range); ok {
			*r = m.origin(*r)
			return
		}
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				m.relocate(field, seen)
			}
		}
	default:
	}
}
