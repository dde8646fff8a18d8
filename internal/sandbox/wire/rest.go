package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

// boundValues gives what the request has for a member that lives in the query string or in a header.
func (r *Request) boundValues(member *smithy.Schema) (values []string, bound bool) {
	if parameter, ok := smithy.SchemaTrait[*traits.HTTPQuery](member); ok {
		return r.http.URL.Query()[parameter.Name], true
	}
	header, ok := smithy.SchemaTrait[*traits.HTTPHeader](member)
	if !ok {
		return nil, false
	}
	values = r.http.Header.Values(header.Name)
	if member.ListMember() != nil {
		values = strings.FieldsFunc(strings.Join(values, ","), func(c rune) bool { return c == ',' || c == ' ' })
	}
	return values, true
}

// restTree gathers an input's members from the body, path, query string and headers.
func restTree(r *Request, route, schema *smithy.Schema) (any, error) {
	object, err := restBody(r, schema)
	if err != nil {
		return nil, err
	}
	binding, _ := smithy.SchemaTrait[*traits.HTTP](route) // The request has matched it.
	labels, _, _ := r.matchPath(binding.URI, schema)
	for name, member := range members(schema) {
		values, bound := r.boundValues(member)
		prefixed, isPrefixed := smithy.SchemaTrait[*traits.HTTPPrefixHeaders](member)
		switch {
		case labels[name] != "":
			object[name] = text(labels[name])
		case isPrefixed:
			object[name] = headersWithPrefix(r.http.Header, prefixed.Prefix)
		case !bound:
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

func headersWithPrefix(header http.Header, prefix string) map[string]any {
	found := map[string]any{}
	for name := range header {
		if key, ok := strings.CutPrefix(strings.ToLower(name), strings.ToLower(prefix)); ok {
			found[key] = text(header.Get(name))
		}
	}
	return found
}

// payload is the member that makes up the whole body, if there is one.
func payload(schema *smithy.Schema) *smithy.Schema {
	for _, member := range members(schema) {
		if hasTrait[*traits.HTTPPayload](member) {
			return member
		}
	}
	return nil
}

func restBody(r *Request, schema *smithy.Schema) (object map[string]any, err error) {
	var tree any
	member := payload(schema)
	switch {
	case len(r.body) == 0:
	case member != nil && member.Type() == smithy.ShapeTypeBlob:
		tree = r.body
	case member != nil && member.Type() == smithy.ShapeTypeString:
		tree = text(r.body)
	case r.Protocol == RestXML:
		tree, err = parseXML(r.body, cmp.Or(member, schema))
	default:
		tree, err = parseJSON(r.body)
	}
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

// bindHeaders moves the members that live in the status or in headers out of the object. It reports whether the schema has any others.
func bindHeaders(response *Response, schema *smithy.Schema, object map[string]any) (hasBody bool) {
	for name, member := range members(schema) {
		value, present := object[name]
		if header, ok := smithy.SchemaTrait[*traits.HTTPHeader](member); ok {
			if present {
				response.Header.Set(header.Name, fmt.Sprint(value))
			}
		} else if prefixed, ok := smithy.SchemaTrait[*traits.HTTPPrefixHeaders](member); ok {
			entries, _ := value.(map[string]any)
			for key, entry := range entries {
				response.Header[prefixed.Prefix+key] = []string{fmt.Sprint(entry)} // Set would change the case of the key.
			}
		} else if hasTrait[*traits.HTTPResponseCode](member) {
			status, _ := value.(int32)
			response.Status = cmp.Or(int(status), response.Status)
		} else {
			hasBody = true
			continue
		}
		delete(object, name)
	}
	return hasBody
}

// bindResponse spreads an output's or an error's members over the status, headers and body.
func bindResponse(r *Request, api API, response *Response, route, schema *smithy.Schema, object map[string]any) (err error) {
	if binding, ok := smithy.SchemaTrait[*traits.HTTP](route); ok {
		response.Status = cmp.Or(binding.Code, http.StatusOK)
	}
	hasBody := bindHeaders(response, schema, object)
	var body any = object
	if member := payload(schema); member != nil {
		body, schema = object[member.MemberName()], member
	}
	switch content := body.(type) {
	case nil:
	case []byte:
		response.Body = append(response.Body, content...)
	case string:
		response.Body = []byte(content)
	default:
		if r.Protocol == RestXML && hasBody {
			response.Body = documentXML(api, schema, body.(map[string]any))
		} else if r.Protocol == RestJSON && response.Status != http.StatusNoContent {
			response.Body, err = json.Marshal(body)
		}
	}
	return err
}
