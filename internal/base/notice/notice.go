// Package notice tells the user why a command is slow: what is being retried or waited for, and why.
package notice

import (
	"errors"
	"net"
	"sync"
	"syscall"
	"time"

	"golang.org/x/time/rate"
)

const (
	// reminder is how long it takes before the same notice is printed again.
	reminder = 30 * time.Second
	// In an outage every operation fails at once. A few lines show that, and the rest follow slowly if it lasts.
	burst   = 5
	spacing = 2 * time.Second
)

// Board prints notices without flooding. It is safe for concurrent use, and a nil one prints nothing.
type Board struct {
	show  func(line string)
	now   func() time.Time
	lines *rate.Limiter

	mu    sync.Mutex
	shown map[string]time.Time
}

// NewBoard gives a board that hands its lines to show.
func NewBoard(show func(line string)) *Board {
	return &Board{show: show, now: time.Now, lines: rate.NewLimiter(rate.Every(spacing), burst), shown: map[string]time.Time{}}
}

// Retrying says that a call is about to be made again. Neither text may change from one attempt to the next.
func (b *Board) Retrying(call, reason string) { b.post("Retrying " + call + ": " + reason) }

// Waiting says what a call waits for, in a clause such as "the gateway is pending".
func (b *Board) Waiting(clause string) { b.post("Waiting: " + clause) }

func (b *Board) post(line string) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.now()
	if now.Sub(b.shown[line]) >= reminder && b.lines.AllowN(now, 1) {
		b.shown[line] = now
		b.show(line)
	}
}

// NoAnswer is the reason to give for a request that got no answer.
func NoAnswer(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "no answer (cannot look up " + lookup.Name + ")"
	}
	if code, ok := errors.AsType[syscall.Errno](err); ok {
		return "no answer (" + code.Error() + ")"
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return "no answer (timed out)"
	}
	return "no answer"
}
