package setup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"berth/internal/backend"
	"berth/internal/backend/local"
)

// withFallback gives each of a backend's stores a journal on this machine, for when it may not keep one itself.
type withFallback struct {
	backend.Backend
	options Options
}

func (b withFallback) Store(workspace string) (backend.Store, error) {
	store, err := b.Backend.Store(workspace)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("berth-%.8x", sha256.Sum256([]byte(store.String())))
	nearby := &local.File{Path: filepath.Join(b.options.DataDir, name)}
	return &fallback{StateStore: store, JournalStore: store, remote: store, nearby: nearby, tell: b.options.Unprotected}, nil
}

// fallback is a remote store. Its JournalStore is whichever of remote and nearby holds the journal.
type fallback struct {
	backend.StateStore
	backend.JournalStore
	remote, nearby backend.JournalStore
	tell           func(error) // Nil once it has been called.
	stranded       atomic.Bool
}

var _ backend.Stranded = (*fallback)(nil)

func (f *fallback) JournalIsStranded() bool { return f.stranded.Load() }

func (f *fallback) ReadJournal(ctx context.Context) ([]byte, error) {
	f.JournalStore = f.remote
	if journal, err := f.remote.ReadJournal(ctx); err != nil || len(journal) > 0 {
		return journal, err
	}
	journal, err := f.nearby.ReadJournal(ctx)
	if err != nil || len(journal) > 0 {
		f.JournalStore = f.nearby
	}
	return journal, err
}

func (f *fallback) StartJournal(ctx context.Context, data []byte) error {
	err := f.remote.StartJournal(ctx, data)
	if errors.Is(err, backend.ErrNoJournal) {
		if f.tell != nil {
			f.tell(err)
		}
		f.JournalStore, f.tell = f.nearby, nil
		f.stranded.Store(true)
		return f.nearby.StartJournal(ctx, data)
	}
	if err != nil || f.JournalStore == f.remote {
		return err
	}
	f.JournalStore = f.remote
	return f.nearby.RemoveJournal(ctx) // The new journal has taken its place.
}
