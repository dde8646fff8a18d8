package jsonout

import (
	"berth/internal/render"
)

// Diagnostic is an error or warning.
type Diagnostic struct {
	Severity string       `json:"severity"`
	Summary  string       `json:"summary"`
	Detail   string       `json:"detail"`
	Address  string       `json:"address,omitempty"`
	Range    *sourceRange `json:"range,omitempty"`
	Snippet  *snippet     `json:"snippet,omitempty"`
}

type sourceRange struct {
	Filename string   `json:"filename"`
	Start    position `json:"start"`
	End      position `json:"end"`
}

type position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
	Byte   int `json:"byte"`
}

type snippet struct {
	Context   *string     `json:"context"`
	Code      string      `json:"code"`
	StartLine int         `json:"start_line"`
	Start     int         `json:"highlight_start_offset"`
	End       int         `json:"highlight_end_offset"`
	Values    []statement `json:"values"`
}

type statement struct {
	Traversal string `json:"traversal"`
	Statement string `json:"statement"`
}

// NewDiagnostic converts a diagnostic.
func NewDiagnostic(e render.Explained) Diagnostic {
	d := Diagnostic{Severity: "warning", Summary: e.Summary, Detail: e.Detail, Address: e.Address}
	if e.Error {
		d.Severity = "error"
	}
	if len(e.Snippets) == 0 {
		return d
	}
	s := e.Snippets[0]
	d.Range = &sourceRange{s.Range.Filename, position(s.Range.Start), position(s.Range.End)}
	if s.Code == "" {
		return d
	}
	d.Snippet = &snippet{Code: s.Code, StartLine: s.Range.Start.Line, Start: s.Start, End: s.End, Values: []statement{}}
	if s.Block != "" {
		d.Snippet.Context = &s.Block
	}
	for _, value := range e.Values {
		d.Snippet.Values = append(d.Snippet.Values, statement(value))
	}
	return d
}

// Validation is the form of "validate -json".
type Validation struct {
	FormatVersion string       `json:"format_version"`
	Valid         bool         `json:"valid"`
	ErrorCount    int          `json:"error_count"`
	WarningCount  int          `json:"warning_count"`
	Diagnostics   []Diagnostic `json:"diagnostics"`
}

// NewValidation sums up diagnostics.
func NewValidation(explained []render.Explained) Validation {
	v := Validation{FormatVersion: "1.0", Diagnostics: []Diagnostic{}}
	for _, e := range explained {
		v.Diagnostics = append(v.Diagnostics, NewDiagnostic(e))
		if e.Error {
			v.ErrorCount++
		} else {
			v.WarningCount++
		}
	}
	v.Valid = v.ErrorCount == 0
	return v
}
