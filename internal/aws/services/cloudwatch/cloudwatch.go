// Package cloudwatch holds the native type of CloudWatch's metric alarms.
package cloudwatch

import (
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
)

// Client is the SDK client for a call.
//
//berth:endpoints cloudwatch
func Client(c *native.Call) *cloudwatch.Client { return sdk.CloudWatch(c) }
