package s3

import (
	"bytes"
	"context"
	"strconv"
	"strings"
	"time"
)

// S3 does not know whether a journal's writer is alive, so the writer shows it: it keeps rewriting segment 0, its pulse.
const (
	pulseInterval = 2 * time.Second
	// pulsePatience is how long a pulse must stand still before its run counts as dead.
	pulsePatience = 4 * pulseInterval
	// pulseEnded is the last pulse of a run that leaves its journal behind on purpose.
	pulseEnded = "ended"
	// unlockedRun ends the name of a run that does not hold the state's lock.
	unlockedRun = "-unlocked"
)

// startPulse beats until stopPulse is called. A run that is over within one interval writes none.
func (s *store) startPulse(ctx context.Context) {
	key, stop, stopped := s.segment(0), make(chan struct{}), make(chan struct{})
	s.endPulse = func() {
		close(stop)
		<-stopped
	}
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(pulseInterval)
		defer ticker.Stop()
		for beat := 1; ; beat++ {
			select {
			case <-stop:
				return
			case <-ticker.C:
				s.beat(ctx, key, strconv.Itoa(beat))
			}
		}
	}()
}

func (s *store) beat(ctx context.Context, key, text string) {
	ctx, cancel := context.WithTimeout(ctx, pulsePatience/2)
	defer cancel()
	_, _ = s.objects.PutObject(ctx, s.putting(key, []byte(text), s.stateTags)) // The next beat makes up for one that fails.
}

// stopPulse reports whether there was one.
func (s *store) stopPulse() bool {
	if s.endPulse == nil {
		return false
	}
	s.endPulse()
	s.endPulse = nil
	return true
}

func (s *store) ReleaseJournal(ctx context.Context) {
	if s.stopPulse() {
		s.beat(ctx, s.segment(0), pulseEnded)
	}
}

func (s *store) JournalInUse(ctx context.Context) (bool, error) {
	if s.holdsLock && !strings.HasSuffix(s.run, unlockedRun) { // Its writer had the lock, and has it no longer.
		return false, nil
	}
	first, err := s.readSegment(ctx, 0)
	latest := first
	for deadline := time.Now().Add(pulsePatience); err == nil && string(latest) != pulseEnded && time.Now().Before(deadline); {
		if !bytes.Equal(first, latest) {
			return true, nil
		}
		time.Sleep(pulseInterval / 4)
		latest, err = s.readSegment(ctx, 0)
	}
	return false, err
}
