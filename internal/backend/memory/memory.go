// Package memory keeps states for as long as the process lasts, for runs that must store nothing.
package memory

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"berth/internal/backend"
)

// Backend holds the workspaces. The zero value is empty and ready for concurrent use.
type Backend struct {
	mu     sync.Mutex
	stores map[string]*store
}

// Store implements backend.Backend.
func (b *Backend) Store(workspace string) (backend.Store, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stores == nil {
		b.stores = map[string]*store{}
	}
	if b.stores[workspace] == nil {
		b.stores[workspace] = &store{workspace: workspace}
	}
	return b.stores[workspace], nil
}

// Workspaces implements backend.Backend.
func (b *Backend) Workspaces(context.Context) ([]string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(b.stores)), func(name string) bool { return name == backend.DefaultWorkspace })
	return append([]string{backend.DefaultWorkspace}, others...), nil
}

// Create implements backend.Backend.
func (b *Backend) Create(_ context.Context, workspace string) error {
	_, err := b.Store(workspace)
	return err
}

// Delete implements backend.Backend.
func (b *Backend) Delete(_ context.Context, workspace string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.stores, workspace)
	return nil
}

type store struct {
	workspace string

	mu             sync.Mutex
	state, journal []byte
	journalInUse   bool
	lock           *backend.LockInfo
}

// locked runs one of the store's methods under its mutex.
func (s *store) locked(method func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	method()
	return nil
}

func (s *store) String() string      { return "memory:" + s.workspace }
func (s *store) JournalPath() string { return s.String() + ".journal" }

func (s *store) Read(context.Context) (data []byte, err error) {
	err = s.locked(func() { data = slices.Clone(s.state) })
	return data, err
}

func (s *store) Write(_ context.Context, data []byte) error {
	return s.locked(func() { s.state = slices.Clone(data) })
}

func (s *store) Lock(_ context.Context, info backend.LockInfo) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock != nil {
		return &backend.LockedError{Holder: *s.lock, Transient: true}
	}
	s.lock = &info
	return nil
}

func (s *store) Unlock(_ context.Context, id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock == nil || s.lock.ID != id {
		return errors.New("no lock has that id")
	}
	s.lock = nil
	return nil
}

func (s *store) ReadJournal(context.Context) (data []byte, err error) {
	err = s.locked(func() { data = slices.Clone(s.journal) })
	return data, err
}

func (s *store) JournalInUse(context.Context) (inUse bool, err error) {
	err = s.locked(func() { inUse = s.journalInUse })
	return inUse, err
}

// StartJournal never meets another run's journal, since every run on this store can take its lock.
func (s *store) StartJournal(_ context.Context, data []byte) error {
	return s.locked(func() { s.journal, s.journalInUse = slices.Clone(data), true })
}

func (s *store) AppendJournal(_ context.Context, data []byte) error {
	return s.locked(func() { s.journal = append(s.journal, data...) })
}

func (s *store) ReleaseJournal(context.Context) { _ = s.locked(func() { s.journalInUse = false }) }

func (s *store) RemoveJournal(context.Context) error {
	return s.locked(func() { s.journal, s.journalInUse = nil, false })
}
