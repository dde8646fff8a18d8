package session

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	sdkretry "github.com/aws/aws-sdk-go-v2/aws/retry"
)

// unrepeatable are the creates that take no client token: sent twice, they make two objects or fail on the first.
var unrepeatable = strings.Fields(`CreateVpc CreateSubnet CreateInternetGateway AllocateAddress CreateSecurityGroup CreateRoute AssociateRouteTable
	AuthorizeSecurityGroupIngress AuthorizeSecurityGroupEgress ImportKeyPair RegisterTaskDefinition CreateCapacityProvider CreateRole CreatePolicy
	CreateInstanceProfile CreateLogGroup CreateLogStream CreateRule CreateFunction AddPermission CreateRepository PutParameter
	CreateAutoScalingGroup CreateLaunchConfiguration`)

// ErrUnanswered is wrapped by the error of a create that may or may not have happened, and that was not sent again.
var ErrUnanswered = errors.New("AWS gave no answer")

type cautionKey struct{}

// WithCaution makes an unrepeatable call fail rather than be sent again, for as long as cautious says so.
// The caller can then look for the object before it tries again.
func WithCaution(ctx context.Context, cautious func() bool) context.Context {
	return context.WithValue(ctx, cautionKey{}, cautious)
}

func isCautious(ctx context.Context) bool {
	cautious, _ := ctx.Value(cautionKey{}).(func() bool)
	return cautious != nil && cautious()
}

func isThrottle(err error) bool {
	return err != nil && outcome(err) != "LimitExceededException" && sdkretry.IsErrorThrottles(sdkretry.DefaultThrottles).IsErrorThrottle(err).Bool()
}

// unsafeToRepeat reports whether a call that failed in a way worth retrying may yet have taken effect.
func unsafeToRepeat(ctx context.Context, cause error) bool {
	if failure, ok := errors.AsType[*net.OpError](cause); ok && failure.Op == "dial" || isThrottle(cause) {
		return false
	}
	return isCautious(ctx) && slices.Contains(unrepeatable, awsmiddleware.GetOperationName(ctx))
}
