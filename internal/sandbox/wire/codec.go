package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/aws/smithy-go"
	"github.com/fxamacker/cbor/v2"
)

// Codec decodes inputs and encodes outputs and errors. It is safe for concurrent use.
//
// Every protocol meets the SDK's structs through one kind of tree, which is what encoding/json
// makes of a document: maps keyed by member name, slices and scalars.
type Codec struct {
	apis []API

	fields      sync.Map // reflect.Type to map[string]int
	plainFields sync.Map // reflect.Type to []plainField
	opaque      sync.Map // reflect.Type to bool
}

// NewCodec makes a codec that knows the unions and documents of the given services.
func NewCodec(apis ...API) *Codec { return &Codec{apis: apis} }

// Decode fills the SDK input struct that in points to. route is the operation's schema, which only REST needs.
func (c *Codec) Decode(r *Request, route *smithy.Schema, in smithy.Serializable) error {
	schema := schemaOf(in)
	var tree any
	var err error
	switch r.Protocol {
	case Query, EC2Query:
		tree, err = formTree(r.form, schema, r.Protocol == EC2Query)
	case RestJSON, RestXML:
		tree, err = restTree(r, route, schema)
	case CBOR:
		tree, err = parseCBOR(r.body)
	default:
		tree, err = parseJSON(r.body)
	}
	if err == nil {
		err = c.fill(reflect.ValueOf(in).Elem(), schema, tree)
	}
	if _, isAWSError := errors.AsType[*Error](err); err == nil || isAWSError {
		return err
	}
	return r.malformed(err.Error())
}

// Encode makes the answer from the SDK output struct that out points to.
func (c *Codec) Encode(r *Request, api API, route *smithy.Schema, out smithy.Serializable) (*Response, error) {
	schema := schemaOf(out)
	tree, err := c.structTree(reflect.ValueOf(out).Elem(), schema, r.Protocol)
	if err != nil {
		return nil, err
	}
	response := newResponse(r, http.StatusOK)
	switch r.Protocol {
	case Query, EC2Query:
		response.Body = resultXML(r, api, schema, tree)
	case RestJSON, RestXML:
		err = bindResponse(r, api, response, route, schema, tree)
	case CBOR:
		response.Body, err = marshalCBOR(tree)
	default:
		response.Body, err = json.Marshal(tree)
	}
	return response, err
}

func newResponse(r *Request, status int) *Response {
	header := http.Header{}
	header.Set("X-Amzn-Requestid", r.ID)
	contentType := "text/xml"
	switch r.Protocol {
	case JSON:
		contentType = "application/x-amz-json-1.1"
		if strings.HasPrefix(r.http.Header.Get("Content-Type"), "application/x-amz-json-1.0") {
			contentType = "application/x-amz-json-1.0"
		}
	case RestJSON:
		contentType = "application/json"
	case RestXML:
		header.Set("X-Amz-Request-Id", r.ID)
	case CBOR:
		contentType = "application/cbor"
		header.Set("Smithy-Protocol", "rpc-v2-cbor")
	}
	header.Set("Content-Type", contentType)
	return &Response{Status: status, Header: header}
}

func parseJSON(body []byte) (tree any, err error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("the body is not JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("the body goes on after its JSON value")
	}
	return tree, nil
}

func parseCBOR(body []byte) (tree any, err error) {
	if len(body) == 0 {
		return nil, nil
	}
	mode, err := cbor.DecOptions{DefaultMapType: reflect.TypeFor[map[string]any]()}.DecMode()
	if err != nil {
		return nil, err
	}
	if err := mode.Unmarshal(body, &tree); err != nil {
		return nil, fmt.Errorf("the body is not CBOR: %w", err)
	}
	return tree, nil
}

func marshalCBOR(tree map[string]any) ([]byte, error) {
	mode, err := cbor.EncOptions{Sort: cbor.SortBytewiseLexical, NaNConvert: cbor.NaNConvertNone, InfConvert: cbor.InfConvertNone}.EncMode()
	if err != nil {
		return nil, err
	}
	return mode.Marshal(tree)
}
