// Package logs holds the native types of CloudWatch Logs.
package logs

import (
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
)

// Types lists the package's resources and data sources.
func Types() []native.Type { return []native.Type{groupResource.Build(), streamResource.Build()} }

// Client is the SDK client for a call.
func Client(c *native.Call) *cloudwatchlogs.Client { return sdk.Logs(c) }

const notFound = "ResourceNotFoundException"
