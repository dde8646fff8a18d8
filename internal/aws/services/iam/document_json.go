package iam

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"berth/internal/aws/same"
)

// document is a policy in the form that aws_iam_policy_document reads and writes.
type document struct {
	Version   string               `json:",omitempty"`
	ID        string               `json:"Id,omitempty"`
	Statement oneOrMore[statement] `json:",omitempty"`
}

// statement keeps actions and resources as they were written, a list of one included.
type statement struct {
	Sid, Effect             string     `json:",omitempty"`
	Action, NotAction       any        `json:",omitempty"`
	Resource, NotResource   any        `json:",omitempty"`
	Principal, NotPrincipal principals `json:",omitempty"`
	Condition               conditions `json:",omitempty"`
}

type oneOrMore[T any] []T

func (list *oneOrMore[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && string(data) != "null" {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]T)(list))
}

// element is a lone value by itself, several as a list, and none as nil.
func element(values []string) any {
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	}
	return values
}

func descending(values []string) []string {
	return slices.SortedFunc(slices.Values(values), func(a, b string) int { return cmp.Compare(b, a) })
}

type identifiers struct {
	values []string
	asList bool
}

// principals holds identifiers by their type. Everyone is the type "*".
type principals map[string]identifiers

func (p *principals) add(kind string, values []string, asList bool) {
	if *p == nil {
		*p = principals{}
	}
	earlier, repeated := (*p)[kind]
	(*p)[kind] = identifiers{append(earlier.values, values...), asList || repeated}
}

func (p principals) MarshalJSON() ([]byte, error) {
	if len(p) == 1 && slices.Equal(p["*"].values, []string{"*"}) {
		return []byte(`"*"`), nil
	}
	written := map[string]any{}
	for kind, ids := range p {
		written[kind] = element(ids.values)
		if ids.asList {
			written[kind] = append([]string{}, ids.values...)
		}
	}
	return json.Marshal(written)
}

func (p *principals) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		if string(data) != `"*"` {
			return errors.New(`a principal is "*", or an object such as {"AWS": "..."}`)
		}
		p.add("*", []string{"*"}, false)
		return nil
	}
	var written map[string]json.RawMessage
	if err := json.Unmarshal(data, &written); err != nil {
		return err
	}
	for kind, raw := range written {
		var values oneOrMore[string]
		if err := json.Unmarshal(raw, &values); err != nil {
			return err
		}
		p.add(kind, descending(values), bytes.HasPrefix(raw, []byte("[")))
	}
	return nil
}

// conditions holds values by test and variable.
type conditions map[string]map[string]conditionValues

type conditionValues []string

func (c *conditions) add(test, variable string, values []string) {
	if *c == nil {
		*c = conditions{}
	}
	if (*c)[test] == nil {
		(*c)[test] = map[string]conditionValues{}
	}
	(*c)[test][variable] = append((*c)[test][variable], values...)
}

func (v conditionValues) MarshalJSON() ([]byte, error) {
	if len(v) == 0 {
		return []byte("[]"), nil
	}
	return json.Marshal(element(v))
}

// UnmarshalJSON turns bools and numbers into the strings that IAM takes them for.
func (v *conditionValues) UnmarshalJSON(data []byte) error {
	var scalars oneOrMore[json.RawMessage]
	if err := json.Unmarshal(data, &scalars); err != nil {
		return err
	}
	for _, scalar := range scalars {
		text := string(scalar)
		if strings.ContainsAny(text[:1], `"[{`) {
			if err := json.Unmarshal(scalar, &text); err != nil {
				return err
			}
		}
		*v = append(*v, text)
	}
	return nil
}

func parseDocuments(argument string, texts []same.JSON, last same.JSON) (documents []document, err error) {
	for i, text := range append(slices.Clone(texts), last) {
		if text == "" {
			continue
		}
		var parsed document
		if err := json.Unmarshal([]byte(text), &parsed); err != nil {
			if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "it"), mismatch.Value)
			}
			return nil, fmt.Errorf("%s[%d] is not a policy: %w", argument, i, err)
		}
		documents = append(documents, parsed)
	}
	return documents, nil
}

func uniqueSids(where string, documents ...document) error {
	seen := map[string]bool{}
	for _, d := range documents {
		for _, s := range d.Statement {
			if s.Sid != "" && seen[s.Sid] {
				return fmt.Errorf("the Sid %q occurs twice in %s. Remove one, or make them differ", s.Sid, where)
			}
			seen[s.Sid] = true
		}
	}
	return nil
}

// overlay adds a later document, whose statements take the place of those with their Sid.
func (d *document) overlay(later document) {
	d.Version, d.ID = max(d.Version, later.Version), cmp.Or(later.ID, d.ID)
	for _, s := range later.Statement {
		if at := slices.IndexFunc(d.Statement, func(earlier statement) bool { return s.Sid != "" && earlier.Sid == s.Sid }); at >= 0 {
			d.Statement[at] = s
		} else {
			d.Statement = append(d.Statement, s)
		}
	}
}
