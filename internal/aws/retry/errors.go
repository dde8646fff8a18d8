// Package retry decides which AWS errors are worth waiting out, and waits on conditions.
// An error is final unless a Rule lists it. Throttling and network faults never get here:
// the session's retryer deals with those for every call.
package retry

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
)

// Is reports whether AWS answered with one of the error codes.
func Is(err error, codes ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, answer.ErrorCode())
}

// Says reports whether AWS answered with the code, and a message that contains the fragment.
func Says(err error, code, fragment string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && answer.ErrorCode() == code && strings.Contains(answer.ErrorMessage(), fragment)
}

// Denied reports whether AWS refused a call because no policy allows it.
func Denied(err error) bool {
	return Is(err, "AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "AuthorizationError")
}

// Withheld reports whether AWS will not answer a call at all: it is denied, or the region lacks the operation.
// That says nothing about the object. For a read that the official provider does without, it means "cannot tell".
func Withheld(err error) bool {
	return Denied(err) || Is(err, "InvalidAction", "UnknownOperationException", "UnsupportedOperation", "UnsupportedOperationException")
}

// Refused reports whether AWS turned a request down for what it asks or who asks it, so that a narrower one may pass.
func Refused(err error) bool {
	return Withheld(err) || Is(err, "ValidationError", "ValidationException", "InvalidParameterException", "InvalidParameterValue")
}

// Ignore drops an error that has one of the codes, as when deleting what is already gone.
func Ignore(err error, codes ...string) error {
	if Is(err, codes...) {
		return nil
	}
	return err
}

// Reason names the operation and AWS's code. Unlike Describe, it stays the same from one attempt to the next.
func Reason(err error) string {
	operation, isCall := errors.AsType[*smithy.OperationError](err)
	answer, isAnswer := errors.AsType[smithy.APIError](err)
	if !isCall || !isAnswer {
		return err.Error()
	}
	return operation.OperationName + ": " + answer.ErrorCode()
}

// Describe gives an error's text with the SDK's wrapping reduced to the operation,
// AWS's own words and the request id.
func Describe(err error) string {
	operation, isCall := errors.AsType[*smithy.OperationError](err)
	answer, isAnswer := errors.AsType[smithy.APIError](err)
	if !isCall || !isAnswer {
		return err.Error()
	}
	text := fmt.Sprintf("%s %s: %s: %s", operation.ServiceID, operation.OperationName, answer.ErrorCode(), answer.ErrorMessage())
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && response.RequestID != "" {
		text += " (request id " + response.RequestID + ")"
	}
	return strings.Replace(err.Error(), operation.Error(), text, 1)
}
