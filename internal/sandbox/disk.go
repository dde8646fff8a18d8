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
	"time"

	"github.com/gofrs/flock"

	"berth/internal/base/disk"
	"berth/internal/sandbox/cloud"
)

const (
	accountFile   = "account.json"
	journalFile   = "account.journal"
	lockFile      = "account.lock"
	formatVersion = 1
	lockWait      = 2 * time.Second
)

// ErrLocked is the cause when another process has the account open.
var ErrLocked = errors.New("another berth is using it")

// Open makes a server whose account is kept in dir, which it locks until Close. A call that changes the account
// is answered only once it is in the journal. Close folds the journal into the account file, or else the next Open does.
func Open(dir string, o Options) (*Server, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the sandbox's folder: %w", err)
	}
	lock, err := lockDir(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir, lock: lock}
	if o.AccountID, err = f.load(o); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	f.journal = &journal{path: filepath.Join(dir, journalFile), follows: f.saved.Serial}
	s := newServer(o, f.saved.Stores, f.journal.add)
	s.folder = f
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
	for _, name := range []string{accountFile, journalFile} {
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

func tooNew(path string, version, known int) error {
	return fmt.Errorf("the sandbox account %s has format %d, and this berth reads only up to %d; upgrade berth, or start over with `berth sandbox reset`",
		path, version, known)
}

func damaged(path string, cause error) error {
	return fmt.Errorf("the sandbox account %s is damaged (%w); restore it, or start over with `berth sandbox reset`", path, cause)
}

// savedAccount is the account file. All stores are in it, so that a call that changed several is saved whole or not at all.
type savedAccount struct {
	Version int `json:"version"`
	// AccountID is empty for the default one.
	AccountID string `json:"account_id,omitempty"`
	// Serial counts the times that the file has been written.
	Serial uint64         `json:"serial"`
	Stores cloud.Snapshot `json:"stores"`
}

func readAccount(path string) (saved savedAccount, id cloud.AccountID, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return saved, id, nil
	} else if err != nil {
		return saved, id, fmt.Errorf("reading the sandbox account: %w", err)
	}
	switch err = json.Unmarshal(data, &saved); {
	case saved.Version > formatVersion:
		return saved, id, tooNew(path, saved.Version, formatVersion)
	case err != nil:
	case saved.Version < 1 || saved.Stores == nil:
		err = errors.New("it lacks its version or its stores")
	case saved.AccountID != "":
		id, err = cloud.ParseAccountID(saved.AccountID)
	}
	if err != nil {
		return saved, id, damaged(path, err)
	}
	return saved, id, nil
}

// folder is where an account is kept.
type folder struct {
	dir     string
	lock    *flock.Flock
	saved   savedAccount
	journal *journal
}

// load reads the account and the calls in its journal, and gives its id. A new account takes the id in the options.
func (f *folder) load(o Options) (id cloud.AccountID, err error) {
	if f.saved, id, err = readAccount(filepath.Join(f.dir, accountFile)); err != nil {
		return id, err
	}
	chosen := o.AccountID
	o.AccountID = id
	s := newServer(o, f.saved.Stores, nil)
	if err := s.replay(filepath.Join(f.dir, journalFile), f.saved.Serial); err != nil {
		return id, err
	}
	if err := f.save(s.account); err != nil || chosen == (cloud.AccountID{}) || chosen.String() == id.String() {
		return id, err
	}
	if f.saved.Version != 0 {
		return id, fmt.Errorf("the sandbox account in %s has the id %s, not %s; use that id, or start over with `berth sandbox reset`", f.dir, id, chosen)
	}
	f.saved.AccountID = chosen.String()
	return chosen, f.write(cloud.Snapshot{})
}

// save writes the account file if the account differs from it, and then has no more use for the journal.
func (f *folder) save(account *cloud.Account) error {
	stores, err := account.Snapshot()
	if err != nil {
		return fmt.Errorf("saving the sandbox account: %w", err)
	}
	if !maps.EqualFunc(stores, f.saved.Stores, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		if err := f.write(stores); err != nil {
			return err
		}
	}
	if err := os.Remove(filepath.Join(f.dir, journalFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *folder) write(stores cloud.Snapshot) error {
	f.saved = savedAccount{Version: formatVersion, AccountID: f.saved.AccountID, Serial: f.saved.Serial + 1, Stores: stores}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // The stores must read back byte for byte, for save to compare them.
	err := encoder.Encode(f.saved)
	if err == nil {
		err = disk.Write(filepath.Join(f.dir, accountFile), text.Bytes())
	}
	if err != nil {
		return fmt.Errorf("saving the sandbox account: %w", err)
	}
	return nil
}

// close also saves what reads have changed, such as a lag that has run out.
func (f *folder) close(account *cloud.Account) error {
	return errors.Join(f.journal.close(), f.save(account), f.lock.Unlock())
}
