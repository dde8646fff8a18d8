package session

import (
	"errors"
	"slices"
	"strings"

	sdkretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
)

// relayedThrottles are the words of a throttle that a service met while it called another on the caller's behalf,
// and passes on under a code of its own. Application Auto Scaling does so for CloudWatch, and Lambda for EC2.
var relayedThrottles = []string{"Rate exceeded", "Request limit exceeded", "throttled by EC2"}

// quotaReached is a code that the SDK takes for throttling. Most services mean a quota, which waiting cannot lift.
const quotaReached = "LimitExceededException"

func isThrottle(err error) bool {
	answer, answered := errors.AsType[smithy.APIError](err)
	if !answered {
		return false
	}
	relayed := slices.ContainsFunc(relayedThrottles, func(words string) bool { return strings.Contains(answer.ErrorMessage(), words) })
	return relayed || answer.ErrorCode() != quotaReached && sdkretry.IsErrorThrottles(sdkretry.DefaultThrottles).IsErrorThrottle(err).Bool()
}
