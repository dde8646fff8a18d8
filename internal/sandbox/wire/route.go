package wire

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

// operationHint is a query parameter in S3's routes that names the operation. Only some clients send it.
const operationHint = "x-id"

// Match reports whether a REST request fits an operation: its route, its input and the input's required members.
// Of several operations that fit, the one with the highest score is meant.
func (r *Request) Match(route *smithy.Schema, in smithy.Serializable, required []string) (score int, ok bool) {
	binding, ok := smithy.SchemaTrait[*traits.HTTP](route)
	if !ok || binding.Method != r.http.Method {
		return 0, false
	}
	input := schemaOf(in)
	if _, score, ok = r.matchPath(binding.URI, input); !ok {
		return 0, false
	}
	_, literals, _ := strings.Cut(binding.URI, "?")
	wanted, _ := url.ParseQuery(literals) // The SDK's routes are well formed.
	given := r.http.URL.Query()
	for name := range wanted {
		switch value := wanted.Get(name); {
		case name == operationHint && !given.Has(name):
		case !given.Has(name), value != "" && given.Get(name) != value:
			return 0, false
		default:
			score++
			given.Del(name)
		}
	}
	if r.Protocol != RestXML {
		return score, true
	}
	// S3 has many operations on one path, and tells them apart by their parameters and headers.
	for name, member := range members(input) {
		values, bound := r.boundValues(member)
		if bound && slices.Contains(required, name) {
			if len(values) == 0 {
				return 0, false
			}
			score++
		}
		if parameter, ok := smithy.SchemaTrait[*traits.HTTPQuery](member); ok {
			given.Del(parameter.Name)
		}
	}
	maps.DeleteFunc(given, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Amz-") })
	return score, len(given) == 0
}

// matchPath gives the labels in the request's path, and the number of the route's literal segments.
func (r *Request) matchPath(uri string, input *smithy.Schema) (labels map[string]string, literals int, ok bool) {
	pattern, _, _ := strings.Cut(uri, "?")
	path := r.http.URL.EscapedPath()
	// S3's routes leave out the bucket, which a client puts either first in the path or before the host's name.
	for name, member := range members(input) {
		if hasTrait[*traits.HTTPLabel](member) && !strings.Contains(pattern, "{"+name) {
			pattern = "/{" + name + "}" + pattern
		}
	}
	if bucket, ok := strings.CutSuffix((&url.URL{Host: r.http.Host}).Hostname(), ".localhost"); ok && r.SigningName == "s3" {
		path = "/" + bucket + path
	}
	labels = map[string]string{}
	rest := strings.TrimPrefix(path, "/")
	for part := range strings.FieldsFuncSeq(pattern, func(c rune) bool { return c == '/' }) {
		var escaped string
		if strings.HasSuffix(part, "+}") {
			escaped, rest = rest, "" // A greedy label takes the rest, slashes included.
		} else {
			escaped, rest, _ = strings.Cut(rest, "/")
		}
		switch segment, err := url.PathUnescape(escaped); {
		case err != nil, segment == "":
			return nil, 0, false
		case strings.HasPrefix(part, "{"):
			labels[strings.Trim(part, "{+}")] = segment
		case part == segment:
			literals++
		default:
			return nil, 0, false
		}
	}
	return labels, literals, rest == ""
}
