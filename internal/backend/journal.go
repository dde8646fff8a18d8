package backend

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"berth/internal/state"
)

// JournalStore keeps the journal of one state.
type JournalStore interface {
	// JournalPath says where the journal is, for the user.
	JournalPath() string
	// ReadJournal gives the journal's bytes, or none if there is no journal.
	ReadJournal(ctx context.Context) ([]byte, error)
	// JournalInUse reports whether the run that wrote the journal last read is still going.
	// The state's lock cannot tell, since either run may be without it.
	JournalInUse(ctx context.Context) (bool, error)
	// StartJournal durably puts a new journal in the place of the one last read, wholly or not at all.
	// It fails with ErrJournalInUse if another run has started one since.
	// The new journal is in use until it is released or removed, or the process ends.
	StartJournal(ctx context.Context, data []byte) error
	// AppendJournal durably adds to the journal that StartJournal began.
	AppendJournal(ctx context.Context, data []byte) error
	// ReleaseJournal leaves a journal that StartJournal began to the next run.
	ReleaseJournal(ctx context.Context)
	RemoveJournal(ctx context.Context) error
}

var (
	// ErrNoJournal is wrapped by the error of a store that may not keep a journal.
	ErrNoJournal = errors.New("no journal can be kept beside the state")
	// ErrJournalInUse says that an apply is under way which no lock has kept this run away from.
	ErrJournalInUse = errors.New("another run is applying changes")
	// ErrJournalLeft is wrapped by the error for a save that stored the state but could not clear the journal.
	ErrJournalLeft = errors.New("the state is stored, but its journal could not be cleared")
)

// aboutJournal says which journal an error is about.
func (s *Session) aboutJournal(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (the journal is %s)", err, s.Store.JournalPath())
}

// Journal starts a journal of edits to the session's state. Any leftover must have been dealt with by Save.
func (s *Session) Journal(ctx context.Context) *state.Journal {
	write := s.startJournal
	journal := state.NewJournal(s.State, func(data []byte) error {
		err := write(ctx, data)
		write = s.Store.AppendJournal
		return s.aboutJournal(err)
	})
	for _, intent := range s.Unsettled {
		journal.Queue(state.Entry{Intent: &intent})
	}
	return journal
}

func (s *Session) startJournal(ctx context.Context, data []byte) error {
	err := s.Store.StartJournal(ctx, data)
	if !errors.Is(err, ErrJournalInUse) { // Any other failure may have left a part of it.
		s.ownsJournal = true
	}
	return err
}

// Reserve stands in for a lock that the session lacks, before an apply's first call. It makes sure that
// no other run has come in between, and writes the journal's first line, which keeps later ones away.
func (s *Session) Reserve(ctx context.Context, journal *state.Journal) error {
	if s.Locked() {
		return nil
	}
	if err := s.checkUnchanged(ctx); err != nil {
		return err
	}
	return journal.Queue(state.Entry{})()
}

// Stranded is a Store whose journal may be on this machine only, as a CI runner's successor would not find it.
type Stranded interface {
	JournalIsStranded() bool
}

// Checkpoint stores the state of an apply that is under way, if its journal could be lost with this machine.
// A failure is left for Save to meet: the journal still holds everything.
func (s *Session) Checkpoint(ctx context.Context, journal *state.Journal, soFar *state.State) {
	if store, may := s.Store.(Stranded); !may || !store.JournalIsStranded() {
		return
	}
	next, isNew := s.successor(soFar)
	if digest, err := digestOnceStored(next); isNew && err == nil && journal.Queue(state.Entry{Saved: digest})() == nil {
		_ = s.Replace(ctx, next)
	}
}

// digestOnceStored gives a state's digest as the next run will find it.
func digestOnceStored(s *state.State) (string, error) {
	data, err := s.Encode()
	if err == nil {
		s, err = state.Decode(data)
	}
	if err != nil {
		return "", err
	}
	return s.Digest()
}

// checkNoNewJournal finds an apply that began after this session was opened, as one can where there is no lock.
func (s *Session) checkNoNewJournal(ctx context.Context) error {
	if s.Locked() || s.ownsJournal {
		return nil
	}
	journal, err := s.Store.ReadJournal(ctx)
	if err == nil && !bytes.Equal(journal, s.journal) {
		err = ErrJournalInUse
	}
	return s.aboutJournal(err)
}

// clearJournal takes out of the journal all that the stored state now holds, which leaves the unsettled creates.
func (s *Session) clearJournal(ctx context.Context) error {
	if len(s.Unsettled) > 0 {
		return s.Journal(ctx).Queue(state.Entry{})()
	}
	if len(s.journal) == 0 && !s.ownsJournal {
		return nil
	}
	if err := s.Store.RemoveJournal(ctx); err != nil {
		return s.aboutJournal(err)
	}
	s.journal, s.ownsJournal = nil, false
	return nil
}
