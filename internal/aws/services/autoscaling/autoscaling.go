// Package autoscaling holds the native types of EC2 Auto Scaling.
package autoscaling

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"berth/internal/aws/native"
	"berth/internal/aws/retry"
	"berth/internal/aws/sdk"
)

// Client is the SDK client for a call.
//
//berth:endpoints autoscaling
func Client(c *native.Call) *autoscaling.Client { return sdk.AutoScaling(c) }

// invalid is Auto Scaling's code for nearly everything, a missing object included.
const invalid = "ValidationError"

func goneIfNotFound(err error) error {
	if retry.Says(err, invalid, "not found") {
		return native.ErrGone
	}
	return err
}

var contended = retry.Rule{Code: "ResourceContention", Because: "another change to the group is under way", For: 2 * time.Minute}

func without[T comparable](list, gone []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(gone, item) })
}
