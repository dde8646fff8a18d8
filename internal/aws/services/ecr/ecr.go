// Package ecr holds the native types of the Elastic Container Registry.
package ecr

import (
	"github.com/aws/aws-sdk-go-v2/service/ecr"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
)

// Types lists the package's resources and data source.
func Types() []native.Type {
	return []native.Type{repositoryResource.Build(), lifecycleResource.Build(), repositoryData.Build()}
}

// Client is the SDK client for a call.
func Client(c *native.Call) *ecr.Client { return sdk.ECR(c) }

const notFound = "RepositoryNotFoundException"
