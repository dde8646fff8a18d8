// Package backend is where state lives: the stores, their locks, and the rules for writing to them.
package backend

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/user"
	"time"

	"github.com/google/uuid"

	"berth/internal/state"
)

// DefaultWorkspace is the workspace that always exists.
const DefaultWorkspace = "default"

// Backend holds the states of a configuration's workspaces.
type Backend interface {
	// Store gives a workspace's store, whether or not it holds anything yet.
	Store(workspace string) (Store, error)
	// Workspaces lists the workspaces, the default one first and the rest sorted.
	Workspaces(ctx context.Context) ([]string, error)
	// Create makes an empty workspace, so that Workspaces lists it.
	Create(ctx context.Context, workspace string) error
	// Delete removes a workspace and its state.
	Delete(ctx context.Context, workspace string) error
}

// Store holds one state, its lock and its journal. It is used by one run at a time.
type Store interface {
	StateStore
	JournalStore
}

// StateStore holds one state and its lock.
type StateStore interface {
	// String says where the state is, for the user. It holds no secret, and is the same on every machine.
	String() string
	// Read gives the state's bytes, or none if there is no state.
	Read(ctx context.Context) ([]byte, error)
	// Write replaces the state, wholly or not at all.
	Write(ctx context.Context, data []byte) error

	// Lock takes the lock without waiting. If another holds it, the error is a *LockedError.
	// If the store is configured without a lock, it is ErrNoLock.
	Lock(ctx context.Context, info LockInfo) error
	// Unlock releases the lock that has the id. For force-unlock, that is another run's lock.
	Unlock(ctx context.Context, id string) error
}

// LockInfo says who holds a lock, in Terraform's form.
type LockInfo struct {
	ID        string
	Operation string
	Info      string
	Who       string
	Version   string
	Created   time.Time
	Path      string
}

// NewLockInfo describes this run.
func NewLockInfo(operation string) LockInfo {
	host, _ := os.Hostname() // The lock works without a host name.
	name := ""
	if me, err := user.Current(); err == nil {
		name = me.Username
	}
	return LockInfo{ID: uuid.NewString(), Operation: operation, Info: "berth", Who: name + "@" + host, Version: state.WriterVersion, Created: time.Now().UTC()}
}

// LockedError says that another run holds the lock.
type LockedError struct {
	Holder LockInfo // Empty if it could not be read.
	// Transient says that the lock ends when its process does, so it never needs force-unlock.
	Transient bool
}

func (e *LockedError) Error() string {
	text := "another run holds the lock"
	if h := e.Holder; h.ID != "" {
		text = fmt.Sprintf("%s has held the lock since %s, for %s (lock ID %s)", h.Who, h.Created.Format(time.RFC3339), h.Operation, h.ID)
	}
	text += ". Wait for that run to end, or let berth wait with -lock-timeout=5m"
	if !e.Transient {
		text += `. If you are sure that it has ended, run "berth force-unlock ` + e.Holder.ID + `"`
	}
	return text
}

// CheckWorkspace refuses a name that cannot be part of a path or URL.
func CheckWorkspace(name string) error {
	if name == "" || name == "." || name == ".." || name != url.PathEscape(name) {
		return errors.New("a workspace's name may hold only characters that are safe in a URL path, and no slash")
	}
	return nil
}

// ErrNoLock says that a store has no lock to take. As with Terraform and OpenTofu, a run then goes on without one.
var ErrNoLock = errors.New("no lock is configured")
