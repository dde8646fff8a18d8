package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"berth/internal/sandbox/cloud"
)

const (
	accountFile   = "account.json"
	lockFile      = "account.lock"
	partialSuffix = ".partial"
	formatVersion = 1
	lockWait      = 2 * time.Second
)

// ErrLocked is the cause when another process has the account open.
var ErrLocked = errors.New("another berth is using it")

// Open makes a server whose account is kept in dir, which it locks until Close.
// A call that changes the account is answered only once the change is in the file.
func Open(dir string, o Options) (*Server, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the sandbox's folder: %w", err)
	}
	lock, err := lockDir(dir)
	if err != nil {
		return nil, err
	}
	d := &disk{path: filepath.Join(dir, accountFile), lock: lock}
	if d.written, err = readAccount(d.path); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	s := newServer(o, d.written)
	s.disk = d
	return s, nil
}

// Reset empties the account kept in dir, even a damaged one. It leaves other files alone.
func Reset(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lock, err := lockDir(dir)
	if err != nil {
		return err
	}
	var errs []error
	for _, name := range []string{accountFile, accountFile + partialSuffix} {
		if err := os.Remove(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(append(errs, lock.Unlock())...)
}

// lockDir takes a lock that the system releases when the process ends, however it ends.
func lockDir(dir string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(dir, lockFile))
	switch _, err := lock.TryLockContext(ctx, 20*time.Millisecond); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("the sandbox account in %s is locked: %w; try again when it has ended", dir, ErrLocked)
	case err != nil:
		return nil, fmt.Errorf("locking the sandbox account in %s: %w", dir, err)
	}
	return lock, nil
}

func readAccount(path string) (map[string]json.RawMessage, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the sandbox account: %w", err)
	}
	var file struct {
		Version int                        `json:"version"`
		Stores  map[string]json.RawMessage `json:"stores"`
	}
	err = json.Unmarshal(data, &file)
	if file.Version > formatVersion {
		return nil, fmt.Errorf("the sandbox account %s has format %d, and this berth reads only up to %d; upgrade berth, or start over with `berth sandbox reset`",
			path, file.Version, formatVersion)
	}
	if err == nil && (file.Version < 1 || file.Stores == nil) {
		err = errors.New("it lacks its version or its stores")
	}
	if err != nil {
		return nil, fmt.Errorf("the sandbox account %s is damaged (%w); restore it, or start over with `berth sandbox reset`", path, err)
	}
	return file.Stores, nil
}

// disk keeps all stores in one file, so that a call that changes several is saved whole or not at all.
type disk struct {
	path string

	mu       sync.Mutex
	lock     *flock.Flock // Nil once closed.
	revision cloud.Revision
	written  map[string]json.RawMessage
	buffer   bytes.Buffer
}

// save returns once the file holds the revision. Calls that queue behind one write share the next.
func (d *disk) save(account *cloud.Account, revision cloud.Revision) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.revision >= revision:
		return nil
	case d.lock == nil:
		return errors.New("the account is closed")
	}
	return d.write(account)
}

// write does not sync: the account must outlive its process, but need not outlive a power cut.
func (d *disk) write(account *cloud.Account) error {
	stores, revision, err := account.Snapshot()
	if err == nil && !maps.EqualFunc(stores, d.written, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		if err = os.WriteFile(d.path+partialSuffix, d.format(stores), 0o600); err == nil {
			err = os.Rename(d.path+partialSuffix, d.path)
		}
	}
	if err != nil {
		return fmt.Errorf("saving the sandbox account: %v", err) //nolint:errorlint // Wrapping could expose an AWS error as the cause.
	}
	d.written, d.revision = stores, revision
	return nil
}

// format joins the stores by hand, because encoding/json would scan every one again.
func (d *disk) format(stores map[string]json.RawMessage) []byte {
	d.buffer.Reset()
	fmt.Fprintf(&d.buffer, `{"version":%d,"stores":{`, formatVersion)
	for i, key := range slices.Sorted(maps.Keys(stores)) {
		if i > 0 {
			d.buffer.WriteByte(',')
		}
		name, _ := json.Marshal(key) // Every string has a JSON form.
		fmt.Fprintf(&d.buffer, "\n%s:", name)
		d.buffer.Write(stores[key])
	}
	d.buffer.WriteString("\n}}\n")
	return d.buffer.Bytes()
}

// close also saves what reads have settled, such as a lag that has run out.
func (d *disk) close(account *cloud.Account) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lock == nil {
		return nil
	}
	err := errors.Join(d.write(account), d.lock.Unlock())
	d.lock = nil
	return err
}
