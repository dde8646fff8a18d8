// Package logs holds the native types of CloudWatch Logs.
package logs

import (
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
)

// Client is the SDK client for a call.
//
//berth:endpoints logs cloudwatchlog cloudwatchlogs
func Client(c *native.Call) *cloudwatchlogs.Client { return sdk.Logs(c) }

const notFound = "ResourceNotFoundException"
