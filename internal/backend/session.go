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
)

// Session is one run's use of a store, from taking the lock to releasing it.
type Session struct {
	Store Store
	// State is what the store holds. It has a lineage even if it has never been stored.
	State *state.State
	// Leftover is the journal of a run that did not finish, or nil. Without the lock, that run may still be going.
	Leftover *state.Leftover
	// KeepOriginal, if set, is given the stored bytes before a write converts what an older tool wrote.
	KeepOriginal func(original []byte) error

	raw       []byte
	lockID    string
	journaled bool           // Whether the store may hold a journal.
	kept      *state.Journal // One that must outlive the run.
}

// Locking says how to take the lock.
type Locking struct {
	Operation string // Empty to take no lock.
	Timeout   time.Duration
	Stop      <-chan struct{}
	Waiting   func(*LockedError) // Told once, if the lock is held and there is time to wait.
}

// ErrLock is wrapped by the error for a lock that could not be taken.
var ErrLock = errors.New("the state cannot be locked")

// Open locks a store and reads it.
func Open(ctx context.Context, store Store, locking Locking) (*Session, error) {
	s := &Session{Store: store}
	if locking.Operation != "" {
		if err := s.lock(ctx, locking); err != nil {
			return nil, fmt.Errorf("%w at %s: %w", ErrLock, store, err)
		}
	}
	if err := s.read(ctx); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	return s, nil
}

func (s *Session) lock(ctx context.Context, locking Locking) error {
	info, deadline := NewLockInfo(locking.Operation), time.Now().Add(locking.Timeout)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := s.Store.Lock(ctx, info)
		if err == nil {
			s.lockID = info.ID
		}
		held, isHeld := errors.AsType[*LockedError](err)
		if !isHeld || !time.Now().Before(deadline) {
			return err
		}
		if locking.Waiting != nil {
			locking.Waiting(held)
			locking.Waiting = nil
		}
		select {
		case <-time.After(min(rand.N(pause), time.Until(deadline))):
		case <-locking.Stop:
			return err
		}
	}
}

func (s *Session) read(ctx context.Context) (err error) {
	// The journal is read first: a run that ends in between then shows as finished, not as never having been.
	journal, err := s.Store.ReadJournal(ctx)
	if err != nil {
		return fmt.Errorf("the journal beside %s cannot be read: %w", s.Store, err)
	}
	if s.raw, err = s.Store.Read(ctx); err != nil {
		return fmt.Errorf("the state at %s cannot be read: %w", s.Store, err)
	}
	switch s.State, err = state.Decode(s.raw); {
	case errors.Is(err, state.ErrUnsupported):
		return fmt.Errorf("%s: %w", s.Store, err)
	case err != nil:
		return fmt.Errorf("the state at %s is damaged: %w. berth has left it as it is. Repair it, or restore it from its backup", s.Store, err)
	case s.State.Lineage == "":
		s.State.Lineage = uuid.NewString()
	}
	if s.Leftover, err = state.ReadJournal(journal); err != nil {
		return fmt.Errorf("the journal that a run left beside %s cannot be used: %w. It may name objects that state lacks; look through it, then remove it", s.Store, err)
	}
	s.journaled = len(journal) > 0
	return nil
}

// Peek reads a state, with no lock and no journal.
func Peek(ctx context.Context, store Store) (*state.State, error) {
	data, err := store.Read(ctx)
	if err != nil {
		return nil, err
	}
	return state.Decode(data)
}

// TakeOver copies another session's state as it is, with any journal that a run has left on it.
func (s *Session) TakeOver(ctx context.Context, source *Session) error {
	journal, err := source.Store.ReadJournal(ctx)
	if err = errors.Join(err, s.Store.RemoveJournal(ctx)); err != nil {
		return err
	}
	copied := source.State.Clone()
	if source.Leftover != nil && source.Leftover.Follows(copied) {
		copied.Lineage = source.Leftover.Lineage
	}
	if err := s.Replace(ctx, copied); err != nil || len(journal) == 0 {
		return err
	}
	return s.Store.AppendJournal(ctx, journal)
}

// Locked reports whether the session holds the lock.
func (s *Session) Locked() bool { return s.lockID != "" }

// Latest is the state with the edits of an unfinished run, for commands that only look.
func (s *Session) Latest() *state.State {
	if s.Leftover != nil && s.Leftover.Follows(s.State) {
		return s.Leftover.Replay(s.State)
	}
	return s.State
}

// Journal starts a journal of edits to the session's state. Any leftover must have been dealt with by Save.
func (s *Session) Journal(ctx context.Context) *state.Journal {
	first := true
	return state.NewJournal(s.State, func(data []byte) error {
		if first && s.journaled { // A journal that was cut off within its first line.
			if err := s.Store.RemoveJournal(ctx); err != nil {
				return err
			}
		}
		first, s.journaled = false, true
		return s.Store.AppendJournal(ctx, data)
	})
}

// Keep makes the run's journal outlive Save, so that the next run settles the creates that it leaves open.
func (s *Session) Keep(journal *state.Journal) { s.kept = journal }

// Save stores a state as the next serial, unless it records nothing new, and then removes the journal.
func (s *Session) Save(ctx context.Context, next *state.State) error {
	if !state.Same(s.State, next) || s.State.Format != 0 && s.State.Format != state.Format {
		next = next.Clone()
		next.Serial = s.State.Serial + 1
		if s.State.Format != 0 || next.Lineage == "" {
			next.Lineage = s.State.Lineage
		}
		if err := s.Replace(ctx, next); err != nil {
			return err
		}
	}
	if s.Leftover = nil; s.journaled && s.kept == nil {
		if err := s.Store.RemoveJournal(ctx); err != nil {
			return fmt.Errorf("%w: %w", ErrJournalLeft, err)
		}
		s.journaled = false
	}
	return nil
}

// ErrJournalLeft is wrapped by the error for a save that stored the state but could not remove the journal.
var ErrJournalLeft = errors.New("the state is stored, but its journal could not be removed")

// ErrOvertaken says that someone else has written the state since this run read it.
var ErrOvertaken = errors.New("another run has written the state since this one read it")

// Replace stores a state with its own lineage and serial. It never overwrites what this run has not seen.
func (s *Session) Replace(ctx context.Context, next *state.State) error {
	data, err := next.Encode()
	if err != nil {
		return err
	}
	current, err := s.Store.Read(ctx)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, s.raw) {
		return ErrOvertaken
	}
	if s.KeepOriginal != nil && s.State.Migrates(next) {
		if err := s.KeepOriginal(s.raw); err != nil {
			return fmt.Errorf("the original cannot be kept before it is converted: %w", err)
		}
	}
	if s.kept != nil {
		// The state matters more. Without this entry, the next run still names what the open creates made.
		_ = announce(s.kept, data)
	}
	if err := s.Store.Write(ctx, data); err != nil {
		return err
	}
	s.raw, s.State = data, next.Clone()
	s.State.Format = state.Format
	return nil
}

// announce lets a journal follow a state that is about to be stored, as the next run will read it.
func announce(journal *state.Journal, data []byte) error {
	stored, err := state.Decode(data)
	if err != nil {
		return err
	}
	digest, err := stored.Digest()
	if err != nil {
		return err
	}
	return journal.Queue(state.Entry{Saved: digest})()
}

// Close releases the lock.
func (s *Session) Close(ctx context.Context) error {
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
