// Package lambda holds the native types of Lambda.
package lambda

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
)

// Client is the SDK client for a call.
//
//berth:endpoints lambda
func Client(c *native.Call) *lambda.Client { return sdk.Lambda(c) }

const (
	notFound = "ResourceNotFoundException"
	conflict = "ResourceConflictException"
)

// FunctionName is a function's name, its ARN, or the partial ARN "ACCOUNT:function:NAME".
type FunctionName string

// Short is the bare name, without any qualifier.
func (n FunctionName) Short() string {
	name, _, _ := strings.Cut(n.local(), ":")
	return name
}

func (n FunctionName) local() string {
	if _, name, found := strings.Cut(string(n), ":function:"); found {
		return name
	}
	return string(n)
}

// Same implements model.Comparer. Two ARNs must be identical, since they may differ in account.
func (FunctionName) Same(a, b string) bool {
	return FunctionName(a).local() == b || FunctionName(b).local() == a
}

func (n FunctionName) thing() native.Thing { return native.Thing{Kind: "function", Name: n.Short()} }
