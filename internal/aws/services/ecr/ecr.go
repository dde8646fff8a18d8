// Package ecr holds the native types of the Elastic Container Registry.
package ecr

import (
	"github.com/aws/aws-sdk-go-v2/service/ecr"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
)

// Client is the SDK client for a call.
//
//berth:endpoints ecr
func Client(c *native.Call) *ecr.Client { return sdk.ECR(c) }

const notFound = "RepositoryNotFoundException"
