// Package wire is the server's side of AWS's protocols. One codec serves every
// operation, by walking the SDK's schemas alongside its input and output structs.
package wire

import (
	"net/http"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/document"
	"github.com/aws/smithy-go/traits"
)

// Protocol is one of AWS's ways of putting a call on HTTP.
type Protocol int

// The protocols. JSON stands for awsJson 1.0 and 1.1, which differ only in content type.
const (
	JSON Protocol = iota + 1
	Query
	EC2Query
	RestJSON
	CBOR
	RestXML
)

// IsREST reports whether a call's method and path name its operation.
func (p Protocol) IsREST() bool { return p == RestJSON || p == RestXML }

// API describes a service to the codec.
type API struct {
	Protocol Protocol
	Schema   *smithy.ServiceSchema

	// Variants holds one value of each union member that the service accepts, such as
	// &types.EvaluationWindowMemberSlidingWindow{}. Reflection cannot find them.
	Variants []smithy.Serializable

	// Document wraps the service's own document.NewLazyDocument, if it takes documents.
	Document func(value any) document.Marshaler
}

// queryCompatible reports whether the service began on awsQuery and still answers it, as CloudWatch does.
func (a API) queryCompatible() bool {
	return a.Schema != nil && hasTrait[*traits.AWSQueryCompatible](a.Schema.Schema)
}

func (a API) namespace() string {
	if a.Schema == nil {
		return ""
	}
	if ns, ok := smithy.SchemaTrait[*traits.XMLNamespace](a.Schema.Schema); ok {
		return ns.URI
	}
	return ""
}

// Response is an encoded answer, which shares no memory with the values it was made from.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Write sends the response.
func (r *Response) Write(w http.ResponseWriter) {
	for name, values := range r.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.Body) // A client that has gone cannot be told.
}
