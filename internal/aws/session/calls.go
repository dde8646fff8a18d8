package session

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	sdkretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"berth/internal/provider"
)

const (
	// callsPerService bounds the requests in flight to one service in one region.
	callsPerService = 32
	// defaultAttempts matches the official provider's max_retries.
	defaultAttempts = 25
	// dialAttempts is low because an endpoint that refuses connections is usually a wrong one.
	dialAttempts = 4
)

// instrument adds what every call of one client goes through: retries, a limit and the log.
func (s *Session) instrument(cfg *aws.Config) {
	cfg.Retryer, cfg.RetryMaxAttempts, cfg.RetryMode = s.newRetryer, 0, ""
	cfg.APIOptions = append(slices.Clip(cfg.APIOptions), awsmiddleware.AddUserAgentKeyValue("berth", s.options.Version))
	for _, agent := range s.settings.UserAgent {
		product, _, _ := strings.Cut(agent, " ")
		name, version, _ := strings.Cut(product, "/")
		cfg.APIOptions = append(cfg.APIOptions, awsmiddleware.AddUserAgentKeyValue(name, version))
	}
	slots, region := make(chan struct{}, callsPerService), cfg.Region
	credentials, _ := cfg.Credentials.(*aws.CredentialsCache)
	attempt := middleware.FinalizeMiddlewareFunc("berth", func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
		pace := s.pacerFor(awsmiddleware.GetServiceID(ctx), region, awsmiddleware.GetOperationName(ctx))
		probe, err := pace.enter(ctx, slots)
		if err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, err
		}
		start := time.Now()
		out, metadata, err := next.HandleFinalize(ctx, in)
		pace.done(probe, isThrottle(err))
		<-slots
		if isExpired(err) && credentials != nil {
			credentials.Invalidate()
		}
		// Only names and codes are logged: bodies and messages may hold secrets.
		s.options.Log.Debug("AWS call", "service", awsmiddleware.GetServiceID(ctx), "operation", awsmiddleware.GetOperationName(ctx),
			"took", time.Since(start), "outcome", outcome(err))
		return out, metadata, err
	})
	cfg.APIOptions = append(cfg.APIOptions, markRepeats, func(stack *middleware.Stack) error {
		// Just inside the retry loop, so that an attempt is signed after its wait.
		return stack.Finalize.Insert(attempt, "Retry", middleware.After)
	})
}

func isExpired(err error) bool {
	return slices.Contains([]string{"ExpiredToken", "ExpiredTokenException", "RequestExpired"}, outcome(err))
}

func outcome(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	if answer, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && answer.HTTPStatusCode() >= http.StatusBadRequest {
		return "HTTP " + strconv.Itoa(answer.HTTPStatusCode())
	}
	if err != nil {
		return "no answer"
	}
	return "ok"
}

func (s *Session) newRetryer() aws.Retryer {
	standard := func(o *sdkretry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter, o.Backoff = defaultAttempts, ratelimit.None, sdkretry.BackoffDelayerFunc(backoff)
		if s.base.RetryMaxAttempts > 0 {
			o.MaxAttempts = s.base.RetryMaxAttempts
		}
		if s.settings.MaxRetries != nil {
			o.MaxAttempts = max(int(*s.settings.MaxRetries), 1)
		}
		if s.settings.RetryTokens > 0 {
			o.RateLimiter = ratelimit.NewTokenRateLimit(uint(s.settings.RetryTokens))
		}
		// The SDK takes this code for throttling, but most services mean a quota, which waiting cannot lift.
		o.Retryables = slices.Insert(slices.Clone(o.Retryables), 0, sdkretry.IsErrorRetryable(sdkretry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if outcome(err) == "LimitExceededException" {
				return aws.FalseTernary
			}
			if isExpired(err) {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		})))
	}
	if mode := s.settings.RetryMode; mode == aws.RetryModeAdaptive || mode == "" && s.base.RetryMode == aws.RetryModeAdaptive {
		return retryer{sdkretry.NewAdaptiveMode(func(o *sdkretry.AdaptiveModeOptions) { o.StandardOptions = append(o.StandardOptions, standard) })}
	}
	return retryer{sdkretry.NewStandard(standard)}
}

func backoff(attempt int, err error) (time.Duration, error) {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" && attempt >= dialAttempts {
		return 0, err
	}
	if isExpired(err) && attempt >= dialAttempts { // Their source has no newer ones.
		return 0, err
	}
	ceiling := min(100*time.Millisecond<<min(attempt, 10), 20*time.Second)
	return ceiling/4 + rand.N(ceiling*3/4), nil
}

// retryer tells the user why a call is being made again, and stops doing so at Ctrl-C.
type retryer struct{ aws.RetryerV2 }

func (r retryer) GetRetryToken(ctx context.Context, cause error) (func(error) error, error) {
	if provider.RunOf(ctx).Stopped() {
		return nil, provider.ErrStopped
	}
	if unsafeToRepeat(ctx, cause) {
		return nil, ErrUnanswered
	}
	provider.Report(ctx, "trying "+awsmiddleware.GetOperationName(ctx)+" again ("+outcome(cause)+")")
	return r.RetryerV2.GetRetryToken(ctx, cause)
}
