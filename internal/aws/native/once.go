package native

import (
	"context"
	"errors"
	"time"

	"berth/internal/aws/session"
	"berth/internal/provider"
)

// Once makes a call that has no client token, and that would make a second thing if it were sent twice.
// After an attempt that gets no answer, it asks happened, and sends the call again only if that keeps saying no.
func (c *Call) Once(send func(context.Context) error, happened func() (bool, error)) error {
	for sent := 1; ; sent++ {
		err := send(session.WithoutRepeats(c))
		if !errors.Is(err, session.ErrUnanswered) {
			return err
		}
		for look := range looksForNameless {
			if err := provider.Sleep(c, pauseBeforeLook(sent, look)); err != nil {
				return err
			}
			if done, err := happened(); done || err != nil {
				return err
			}
		}
		if sent == createAttempts {
			return err
		}
	}
}

// looksForNameless is how often to look for the outcome of an unanswered call, where no name keeps AWS
// from doing the same twice. It may show a new object late, so one look is too few.
const looksForNameless = 4

// pauseBeforeLook grows both with the looks, which count from 0, and with the times that the call has been sent.
func pauseBeforeLook(sent, look int) time.Duration {
	return 100 * time.Millisecond << max(sent, look+1)
}
