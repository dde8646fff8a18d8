package ecs

import (
	"sync"
	"time"

	"berth/internal/aws/native"
	"berth/internal/aws/session"
)

// beat times the polls of all the deployments that a run watches. They read at the same moments, and so share their calls.
type beat struct {
	mu       sync.Mutex
	watchers int
	since    time.Time // When the oldest of the present watches began.
	next     time.Time
}

type beatKey struct{}

const (
	shortestBeat = 30 * time.Millisecond
	longestBeat  = 5 * time.Second
	// fewWatchers is how many deployments are followed in detail, which costs calls that have no batch form.
	fewWatchers = 3
)

func joinBeat(c *native.Call) *beat {
	b := session.Shared(c.Session, beatKey{}, func() *beat { return new(beat) })
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.watchers == 0 {
		b.since, b.next = time.Now(), time.Time{}
	}
	b.watchers++
	return b
}

func (b *beat) leave() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.watchers--
}

func (b *beat) crowded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.watchers > fewWatchers
}

// pause is the time until the next poll. It grows with the time already spent, so a wait overshoots by a quarter at most.
func (b *beat) pause() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); !b.next.After(now) {
		b.next = now.Add(min(max(now.Sub(b.since)/4, shortestBeat), longestBeat))
	}
	return time.Until(b.next)
}
