package local

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"berth/internal/backend"
	"berth/internal/base/disk"
)

// The run that writes a journal holds a lock on a file beside it, which the system releases when that run dies.

func (f *File) writerPath() string { return f.beside(".journal.lock") }

// JournalPath implements backend.JournalStore.
func (f *File) JournalPath() string { return f.beside(".journal") }

// ReadJournal implements backend.JournalStore.
func (f *File) ReadJournal(context.Context) (_ []byte, err error) {
	f.journalRead, err = readIfThere(f.JournalPath())
	return f.journalRead, err
}

// JournalInUse implements backend.JournalStore.
func (f *File) JournalInUse(context.Context) (bool, error) {
	probe := flock.New(f.writerPath(), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	// An error means that the file is not there, or that this file system has no locks. No run holds it either way.
	return err == nil && !free, probe.Close()
}

// StartJournal implements backend.JournalStore.
func (f *File) StartJournal(ctx context.Context, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	if f.journalWriter == nil {
		if err := f.claimJournal(ctx); err != nil {
			return err
		}
	}
	return disk.Write(f.JournalPath(), data)
}

func (f *File) claimJournal(ctx context.Context) error {
	// A run that only asks whether the journal is in use holds the lock for a moment.
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	lock := flock.New(f.writerPath())
	// Any other error means a file system without locks, where the comparison below is all that can be done.
	if _, err := lock.TryLockContext(patience, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return backend.ErrJournalInUse
	}
	f.journalWriter = lock
	journal, err := readIfThere(f.JournalPath())
	if err == nil && !bytes.Equal(journal, f.journalRead) {
		err = backend.ErrJournalInUse
	}
	if err != nil {
		f.ReleaseJournal(ctx)
	}
	return err
}

// AppendJournal implements backend.JournalStore.
func (f *File) AppendJournal(_ context.Context, data []byte) error {
	return disk.Append(f.JournalPath(), data)
}

// ReleaseJournal implements backend.JournalStore.
func (f *File) ReleaseJournal(context.Context) {
	if f.journalWriter != nil {
		// The lock ends with the process in any case, and its file means nothing by itself.
		_, _ = f.journalWriter.Close(), os.Remove(f.writerPath())
		f.journalWriter = nil
	}
}

// RemoveJournal implements backend.JournalStore.
func (f *File) RemoveJournal(ctx context.Context) error {
	if err := os.Remove(f.JournalPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.journalRead = nil
	f.ReleaseJournal(ctx)
	_ = os.Remove(f.writerPath()) // A run that was killed leaves it behind.
	return nil
}
