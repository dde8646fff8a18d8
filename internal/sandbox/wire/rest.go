package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

// Match reports whether a REST request fits an operation's route.
// Of several routes that fit, the one with the most literal parts is meant.
func (r *Request) Match(route *smithy.Schema) (literals int, ok bool) {
	_, literals, ok = r.match(route)
	return literals, ok
}

func (r *Request) match(route *smithy.Schema) (labels map[string]string, literals int, ok bool) {
	binding, ok := smithy.SchemaTrait[*traits.HTTP](route)
	if !ok || binding.Method != r.http.Method {
		return nil, 0, false
	}
	// Older clients end some paths with a slash.
	segments := func(path string) []string { return strings.Split(strings.Trim(path, "/"), "/") }
	path, query, _ := strings.Cut(binding.URI, "?")
	want, got := segments(path), segments(r.http.URL.EscapedPath())
	if len(want) != len(got) {
		return nil, 0, false
	}
	labels = map[string]string{}
	for i, part := range want {
		segment, err := url.PathUnescape(got[i])
		switch {
		case err != nil:
			return nil, 0, false
		case strings.HasPrefix(part, "{"):
			labels[strings.Trim(part, "{}")] = segment
		case part == segment:
			literals++
		default:
			return nil, 0, false
		}
	}
	for pair := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' }) {
		name, value, hasValue := strings.Cut(pair, "=")
		if given := r.http.URL.Query(); !given.Has(name) || hasValue && given.Get(name) != value {
			return nil, 0, false
		}
		literals++
	}
	return labels, literals, true
}

// restTree gathers an input's members from the body, path, query string and headers.
func restTree(r *Request, route, schema *smithy.Schema) (any, error) {
	object, err := restBody(r.body, schema)
	if err != nil {
		return nil, err
	}
	labels, _, _ := r.match(route)
	query := r.http.URL.Query()
	for name, member := range members(schema) {
		var values []string
		if label, ok := labels[name]; ok {
			values = []string{label}
		} else if parameter, ok := smithy.SchemaTrait[*traits.HTTPQuery](member); ok {
			values = query[parameter.Name]
		} else if header, ok := smithy.SchemaTrait[*traits.HTTPHeader](member); ok {
			values = r.http.Header.Values(header.Name)
		} else {
			continue
		}
		switch {
		case len(values) == 0:
			delete(object, name)
		case member.ListMember() == nil:
			object[name] = text(values[0])
		default:
			items := make([]any, len(values))
			for i, value := range values {
				items[i] = text(value)
			}
			object[name] = items
		}
	}
	return object, nil
}

// payload is the member that makes up the whole body, if there is one.
func payload(schema *smithy.Schema) *smithy.Schema {
	for _, member := range members(schema) {
		if _, ok := smithy.SchemaTrait[*traits.HTTPPayload](member); ok {
			return member
		}
	}
	return nil
}

func restBody(body []byte, schema *smithy.Schema) (map[string]any, error) {
	member := payload(schema)
	if member != nil && member.Type() == smithy.ShapeTypeBlob && len(body) > 0 {
		return map[string]any{member.MemberName(): body}, nil
	}
	tree, err := parseJSON(body)
	if err != nil || tree == nil {
		return map[string]any{}, err
	}
	if member != nil {
		return map[string]any{member.MemberName(): tree}, nil
	}
	object, ok := tree.(map[string]any)
	if !ok {
		return nil, errors.New("expected a structure")
	}
	return object, nil
}

// bindResponse spreads an output's or an error's members over the status, headers and body.
func bindResponse(response *Response, route, schema *smithy.Schema, object map[string]any) (err error) {
	if binding, ok := smithy.SchemaTrait[*traits.HTTP](route); ok {
		response.Status = cmp.Or(binding.Code, http.StatusOK)
	}
	for name, member := range members(schema) {
		value, present := object[name]
		if !present {
			continue
		}
		if header, ok := smithy.SchemaTrait[*traits.HTTPHeader](member); ok {
			response.Header.Set(header.Name, fmt.Sprint(value))
			delete(object, name)
		} else if _, ok := smithy.SchemaTrait[*traits.HTTPResponseCode](member); ok {
			status, _ := value.(int32)
			response.Status = cmp.Or(int(status), response.Status)
			delete(object, name)
		}
	}
	var body any = object
	if member := payload(schema); member != nil {
		body = object[member.MemberName()]
	}
	if blob, ok := body.([]byte); ok {
		response.Body = append(response.Body, blob...)
	} else if body != nil && response.Status != http.StatusNoContent {
		response.Body, err = json.Marshal(body)
	}
	return err
}
