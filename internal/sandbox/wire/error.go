package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

// The sandbox's own error codes. Neither comes with a status that a client retries.
const (
	CodeLacking = "NotInSandbox"
	CodeFailure = "SandboxFailure"
)

// Error is an AWS error as a client sees it. It serves where the SDK has no type, as for all of EC2.
type Error struct {
	Code    string
	Message string
	Status  int
}

// Errorf makes an error with status 400.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Status: http.StatusBadRequest}
}

// Lacks says that AWS has something that the sandbox does not model.
func Lacks(format string, args ...any) *Error {
	return Errorf(CodeLacking, "The berth sandbox lacks %s.", fmt.Sprintf(format, args...))
}

// WithStatus gives a copy of the error with another HTTP status.
func (e *Error) WithStatus(status int) *Error {
	return &Error{Code: e.Code, Message: e.Message, Status: status}
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

func (e *Error) party() string {
	if e.Status >= http.StatusInternalServerError {
		return "Receiver"
	}
	return "Sender"
}

// modelled is one of the SDK's error types.
type modelled interface {
	smithy.APIError
	smithy.Serializable
}

// AsError gives the code, message and status with which the service reports err.
// An error that is neither an *Error nor one of the SDK's types is a fault of the sandbox.
func AsError(api API, err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.WithStatus(cmp.Or(e.Status, http.StatusBadRequest))
	}
	typed, ok := errors.AsType[modelled](err)
	if !ok {
		return Errorf(CodeFailure, "The berth sandbox failed: %v", err).WithStatus(http.StatusNotImplemented)
	}
	schema := schemaOf(typed)
	e := &Error{Code: schema.ID().Name, Message: typed.ErrorMessage(), Status: http.StatusBadRequest}
	if status, ok := smithy.SchemaTrait[*traits.HTTPError](schema); ok {
		e.Status = status.Code
	} else if typed.ErrorFault() == smithy.FaultServer {
		e.Status = http.StatusInternalServerError
	}
	if query, ok := smithy.SchemaTrait[*traits.AWSQueryError](schema); ok && (api.Protocol == Query || api.queryCompatible()) {
		e.Code, e.Status = query.ErrorCode, cmp.Or(query.StatusCode, e.Status)
	}
	return e
}

// EncodeError answers with an error. The API is zero when the request reached no service.
func (c *Codec) EncodeError(r *Request, api API, err error) *Response {
	response, err := c.encodeError(r, api, err)
	if err != nil {
		response, _ = c.encodeError(r, api, err) // Now it is only a code and a message, which always encode.
	}
	return response
}

func (c *Codec) encodeError(r *Request, api API, cause error) (response *Response, err error) {
	e := AsError(api, cause)
	// Services differ in how they spell the member, and a client looks only for its own spelling.
	typeName, details := e.Code, map[string]any{"message": e.Message, "Message": e.Message}
	var schema *smithy.Schema
	if typed, ok := errors.AsType[modelled](cause); ok {
		schema = schemaOf(typed)
		typeName = schema.ID().Name
		if details, err = c.structTree(reflect.ValueOf(typed).Elem(), schema, r.Protocol); err != nil {
			return nil, err
		}
	}

	response = newResponse(r, e.Status)
	if r.Protocol == Query || r.Protocol == EC2Query || r.Protocol == RestXML {
		response.Body = errorXML(r, api, e, schema, details)
		return response, nil
	}
	if api.queryCompatible() {
		response.Header.Set("X-Amzn-Query-Error", e.Code+";"+e.party())
	}
	switch r.Protocol {
	case RestJSON:
		response.Header.Set("X-Amzn-Errortype", typeName)
		err = bindResponse(r, api, response, nil, schema, details)
	case CBOR:
		if schema != nil {
			typeName = schema.ID().String()
		}
		details["__type"] = typeName
		response.Body, err = marshalCBOR(details)
	default:
		details["__type"] = typeName
		response.Body, err = json.Marshal(details)
	}
	return response, err
}
