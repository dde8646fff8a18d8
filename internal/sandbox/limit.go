package sandbox

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"berth/internal/sandbox/cloud"
)

type bucketKey struct {
	service, region, operation string
	limit                      int
}

// limiter keeps the token buckets that the models declare.
type limiter struct {
	mu      sync.Mutex
	buckets map[bucketKey]*rate.Limiter
}

func newLimiter() *limiter { return &limiter{buckets: map[bucketKey]*rate.Limiter{}} }

func (l *limiter) allow(r cloud.Request, now time.Time) bool {
	name := r.Operation.Name()
	i := slices.IndexFunc(r.Service.Limits, func(limit cloud.Limit) bool { return limit.Covers(name) })
	if i < 0 {
		return true
	}
	limit, key := r.Service.Limits[i], bucketKey{service: r.Service.Name, limit: i}
	if !r.Service.Global {
		key.region = r.Region
	}
	if limit.Each {
		key.operation = name
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets[key] == nil {
		l.buckets[key] = rate.NewLimiter(rate.Limit(limit.PerSecond), limit.Burst)
	}
	return l.buckets[key].AllowN(now, 1)
}
