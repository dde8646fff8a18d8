package backend

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"berth/internal/state"
	"berth/internal/state/format3"
)

// Session is one run's use of a store, from taking the lock to releasing it.
type Session struct {
	Store  Store
	Access Access
	// State is what the store holds. It has a lineage even if it has never been stored.
	State *state.State
	// Leftover is the journal of a run that has not finished, or nil. Unless the session is Writable, that run may still be going.
	Leftover *state.Leftover
	// Unsettled holds the creates that may have left an object which State lacks. Save keeps them in the journal.
	Unsettled []state.Intent
	// Writable says that the session may store a state and take over a leftover journal.
	Writable bool
	// KeepOriginal, if set, is given the stored bytes before a write converts what an older tool wrote.
	KeepOriginal func(original []byte) error

	raw, journal []byte // As they were read.
	sent         []byte // The last state that this run tried to write. It may have arrived though the write failed.
	assumed      *state.State
	lockID       string
	ownsJournal  bool // Whether this run has started a journal that is still there.
}

// Access is what a run means to do with a state.
type Access uint8

const (
	// Look takes no lock and never writes.
	Look Access = iota
	// Plan takes the lock, and writes only to take over the journal of a run that is certainly over.
	Plan
	// Write takes the lock, and fails if an apply is under way, whether or not there is a lock.
	Write
)

// Locking says how to keep clear of other runs.
type Locking struct {
	Access    Access
	Operation string // What the lock tells others. Empty to take no lock.
	Timeout   time.Duration
	Stop      <-chan struct{}
	Waiting   func() // Told once, if another run is in the way and there is time to wait.
}

// ErrLock is wrapped by the error for a lock that could not be taken.
var ErrLock = errors.New("the state cannot be locked")

// Open locks a store and reads it.
func Open(ctx context.Context, store Store, locking Locking) (*Session, error) {
	s := &Session{Store: store, Access: locking.Access}
	if locking.Access != Look && locking.Operation != "" {
		info := NewLockInfo(locking.Operation)
		switch err := locking.await(func() error { return store.Lock(ctx, info) }); {
		case err == nil:
			s.lockID = info.ID
		case !errors.Is(err, ErrNoLock):
			return nil, fmt.Errorf("%w at %s: %w", ErrLock, store, err)
		}
	}
	if err := locking.await(func() error { return s.enter(ctx) }); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	return s, nil
}

// await repeats an attempt for as long as another run is in its way and the timeout allows.
func (l *Locking) await(attempt func() error) error {
	deadline := time.Now().Add(l.Timeout)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := attempt()
		_, isHeld := errors.AsType[*LockedError](err)
		if !isHeld && !errors.Is(err, ErrJournalInUse) || !time.Now().Before(deadline) {
			return err
		}
		if l.Waiting != nil {
			l.Waiting()
			l.Waiting = nil
		}
		select {
		case <-time.After(min(rand.N(pause), time.Until(deadline))):
		case <-l.Stop:
			return err
		}
	}
}

// enter reads the store, and finds out whether the session may write to it.
func (s *Session) enter(ctx context.Context) error {
	if err := s.read(ctx); err != nil || s.Access == Look || s.Access == Plan && !s.Locked() {
		return err
	}
	inUse, err := s.journalInUse(ctx)
	if err == nil && inUse && s.Access == Write {
		err = ErrJournalInUse
	}
	s.Writable = !inUse
	return s.aboutJournal(err)
}

func (s *Session) journalInUse(ctx context.Context) (bool, error) {
	if len(s.journal) == 0 {
		return false, nil
	}
	if inUse, err := s.Store.JournalInUse(ctx); inUse || err != nil {
		return inUse, err
	}
	// The run may have gone on, or ended, between the read and the question.
	before := s.journal
	if err := s.read(ctx); err != nil || bytes.Equal(before, s.journal) {
		return false, err
	}
	return s.journalInUse(ctx)
}

func (s *Session) read(ctx context.Context) (err error) {
	// The journal is read first: a run that ends in between then shows as finished, not as never having been.
	if s.journal, err = s.Store.ReadJournal(ctx); err != nil {
		return fmt.Errorf("the journal %s cannot be read: %w", s.Store.JournalPath(), err)
	}
	if s.raw, err = s.Store.Read(ctx); err != nil {
		return fmt.Errorf("the state at %s cannot be read: %w", s.Store, err)
	}
	switch s.State, err = format3.Decode(s.raw); {
	case errors.Is(err, state.ErrUnsupported):
		return fmt.Errorf("%s: %w", s.Store, err)
	case err != nil:
		return fmt.Errorf("the state at %s is damaged: %w. berth has left it as it is. Repair it, or restore it from its backup", s.Store, err)
	case s.State.Lineage == "":
		s.State.Lineage = uuid.NewString()
	}
	if s.Leftover, err = state.ReadJournal(s.journal); err != nil {
		return fmt.Errorf("the journal %s cannot be used: %w. It may name objects that state lacks; look through it, then remove it",
			s.Store.JournalPath(), err)
	}
	return nil
}

// Peek reads a state, with no lock and no journal.
func Peek(ctx context.Context, store Store) (*state.State, error) {
	data, err := store.Read(ctx)
	if err != nil {
		return nil, err
	}
	return format3.Decode(data)
}

// TakeOver copies another session's state as it is, with any journal that a run has left on it.
func (s *Session) TakeOver(ctx context.Context, source *Session) error {
	copied := source.State.Clone()
	if source.Leftover != nil && source.Leftover.Follows(copied) {
		copied.Lineage = source.Leftover.Lineage
	}
	if err := s.Replace(ctx, copied); err != nil {
		return err
	}
	if len(source.journal) == 0 {
		return s.clearJournal(ctx)
	}
	return s.aboutJournal(s.startJournal(ctx, source.journal))
}

// Locked reports whether the session holds the lock.
func (s *Session) Locked() bool { return s.lockID != "" }

// Latest is the state with the edits of an unfinished run, for commands that only look.
func (s *Session) Latest() *state.State {
	if s.assumed != nil {
		return s.assumed
	}
	if s.Leftover != nil && s.Leftover.Follows(s.State) {
		return s.Leftover.Replay(s.State)
	}
	return s.State
}

// Assume makes Latest give the state that Save would store, for a session that may not write.
func (s *Session) Assume(next *state.State) { s.assumed, _ = s.successor(next) }

// successor gives a state as Save stores it, and reports whether that differs from what is stored.
func (s *Session) successor(next *state.State) (_ *state.State, isNew bool) {
	if state.Same(s.State, next) && (s.State.Format == 0 || s.State.Format == state.Format) {
		return s.State, false
	}
	next = next.Clone()
	next.Serial = s.State.Serial + 1
	if s.State.Format != 0 || next.Lineage == "" {
		next.Lineage = s.State.Lineage
	}
	return next, true
}

// Save stores a state as the next serial, unless it records nothing new, and then clears the journal.
func (s *Session) Save(ctx context.Context, next *state.State) error {
	if next, isNew := s.successor(next); isNew {
		if err := s.Replace(ctx, next); err != nil {
			return err
		}
	}
	s.Leftover = nil
	if err := s.clearJournal(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrJournalLeft, err)
	}
	return nil
}

// ErrOvertaken says that someone else has written the state since this run read it.
var ErrOvertaken = errors.New("another run has written the state since this one read it")

// Replace stores a state with its own lineage and serial. It never overwrites what this run has not seen.
func (s *Session) Replace(ctx context.Context, next *state.State) error {
	data, err := next.Encode()
	if err != nil {
		return err
	}
	if err := s.checkUnchanged(ctx); err != nil {
		return err
	}
	if s.KeepOriginal != nil && s.State.Migrates(next, addedInAWS6) {
		if err := s.KeepOriginal(s.raw); err != nil {
			return fmt.Errorf("the original cannot be kept before it is converted: %w", err)
		}
	}
	s.sent = data
	if err := s.Store.Write(ctx, data); err != nil {
		return err
	}
	s.raw, s.State = data, next.Clone()
	s.State.Format = state.Format
	return nil
}

// checkUnchanged makes sure that no other run has written the state, or is about to.
func (s *Session) checkUnchanged(ctx context.Context) error {
	current, err := s.Store.Read(ctx)
	if err != nil {
		return err
	}
	if s.sent != nil && bytes.Equal(current, s.sent) {
		s.raw = current
	}
	if !bytes.Equal(current, s.raw) {
		return ErrOvertaken
	}
	return s.checkNoNewJournal(ctx)
}

// Close releases the lock, and any journal that is left.
func (s *Session) Close(ctx context.Context) error {
	s.Store.ReleaseJournal(ctx)
	if s.lockID == "" {
		return nil
	}
	id := s.lockID
	s.lockID = ""
	if err := s.Store.Unlock(ctx, id); err != nil {
		return fmt.Errorf(`the lock on %s could not be released: %w. Run "berth force-unlock %s"`, s.Store, err, id)
	}
	return nil
}

// addedInAWS6 tells the records of AWS provider 6 from older ones, which mostly have the same schema version.
const addedInAWS6 = "region"
