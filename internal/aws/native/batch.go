package native

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"berth/internal/aws/session"
	"berth/internal/provider"
)

// A batch stays open until it is full, or no id has come for a moment, or about one round trip to AWS has passed.
const (
	gatherQuiet = 8 * time.Millisecond
	gatherLimit = 60 * time.Millisecond
)

// Batch joins reads that happen side by side into one call. Nothing is cached, and a read
// only ever joins a call that has not started, so it never sees an answer older than itself.
type Batch[V any] struct {
	Max int
	// Fetch reads the ids, which share a scope such as a cluster. It leaves out those that
	// do not exist, and fails rather than guess. Where one missing id fails the whole call,
	// it returns ErrGone, and the batch is split until that id is found.
	Fetch func(c *Call, scope string, ids []string) (map[string]V, error)
}

type batchKey[V any] struct {
	batch         *Batch[V]
	region, scope string
}

type batchQueue[V any] struct {
	mu   sync.Mutex
	open *batchRound[V]
	last *batchRound[V] // The round that was sent most recently.
}

type batchRound[V any] struct {
	ids        []string
	opened     time.Time
	timer      *time.Timer
	full, done chan struct{}
	found      map[string]V
	err        error
}

// Get reads one id, or returns ErrGone. Readers of one id share the value and must not change it.
func (b *Batch[V]) Get(c *Call, scope, id string) (value V, err error) {
	queue := session.Shared(c.Session, batchKey[V]{b, c.Region, scope}, func() *batchQueue[V] { return new(batchQueue[V]) })
	queue.mu.Lock()
	round := queue.open
	if round == nil || len(round.ids) >= b.Max {
		round = &batchRound[V]{opened: time.Now(), full: make(chan struct{}), done: make(chan struct{})}
		queue.open = round
		// The call serves many readers, so one reader's timeout or status line must not bind it.
		shared := &Call{Context: provider.WithRun(context.WithoutCancel(c), provider.Run{Stop: provider.RunOf(c).Stop}), Session: c.Session, Region: c.Region}
		round.timer = time.AfterFunc(gatherQuiet, func() { b.run(shared, scope, queue, round) })
	}
	if !slices.Contains(round.ids, id) {
		if round.ids = append(round.ids, id); len(round.ids) == b.Max {
			close(round.full)
		}
	}
	if round.timer.Stop() {
		wait := min(gatherQuiet, gatherLimit-time.Since(round.opened))
		if len(round.ids) >= b.Max {
			wait = 0
		}
		round.timer.Reset(wait)
	}
	queue.mu.Unlock()

	select {
	case <-round.done:
	case <-c.Done():
		return value, c.Err()
	}
	if errors.Is(round.err, provider.ErrStopped) && !provider.RunOf(c).Stopped() { // The round was opened by a reader that has to stop.
		return b.Get(c, scope, id)
	}
	if round.err != nil {
		return value, round.err
	}
	value, ok := round.found[id]
	if !ok {
		return value, ErrGone
	}
	return value, nil
}

func (b *Batch[V]) run(c *Call, scope string, queue *batchQueue[V], round *batchRound[V]) {
	// While an earlier call is out, a round with room goes on gathering. So the slower AWS answers, the fewer calls it gets.
	queue.mu.Lock()
	if earlier := queue.last; earlier != nil && len(round.ids) < b.Max {
		queue.mu.Unlock()
		select {
		case <-earlier.done:
		case <-round.full:
		}
		queue.mu.Lock()
	}
	if queue.last = round; queue.open == round {
		queue.open = nil
	}
	queue.mu.Unlock()

	defer close(round.done)
	round.found = map[string]V{}
	round.err = guard(func() error { return b.fetch(c, scope, round.ids, round.found) })
}

func (b *Batch[V]) fetch(c *Call, scope string, ids []string, found map[string]V) error {
	values, err := b.Fetch(c, scope, ids)
	switch {
	case isGone(err) && len(ids) > 1:
		if err := b.fetch(c, scope, ids[:len(ids)/2], found); err != nil {
			return err
		}
		return b.fetch(c, scope, ids[len(ids)/2:], found)
	case isGone(err):
		return nil
	}
	for id, value := range values {
		found[id] = value
	}
	return err
}

// guard turns a panic into an error: a bug in one type must not lose the record of the others.
func guard(operation func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("berth failed on an answer that it did not expect, which is a bug in berth: %v, in %s", cause, panicSite())
		}
	}()
	return operation()
}
