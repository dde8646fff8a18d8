package local

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"

	"berth/internal/backend"
	"berth/internal/base/disk"
	"berth/internal/state"
)

// File is one state on disk.
type File struct {
	Path   string
	Backup string // "-" for none.

	locked   *os.File
	backedUp bool

	journalRead   []byte
	journalWriter *flock.Flock // Set while this run writes the journal.
}

var _ backend.Store = (*File)(nil)

func (f *File) String() string { return filepath.ToSlash(f.Path) }

// beside names a hidden companion of the state.
func (f *File) beside(suffix string) string {
	dir, name := filepath.Split(f.Path)
	return filepath.Join(dir, "."+strings.TrimPrefix(name, ".")+suffix)
}

// Read implements backend.Store.
func (f *File) Read(context.Context) ([]byte, error) {
	// On some systems, closing any other descriptor of the file would release the lock.
	if f.locked != nil && f.current(f.locked) {
		return io.ReadAll(io.NewSectionReader(f.locked, 0, state.MaxSize+1))
	}
	return readIfThere(f.Path)
}

func readIfThere(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, state.MaxSize+1))
	return data, errors.Join(err, file.Close())
}

// current reports whether an open file is still the one that the path names.
func (f *File) current(file *os.File) bool {
	open, openErr := file.Stat()
	named, namedErr := os.Stat(f.Path)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}

// Write implements backend.Store. The first write of a run keeps the old state as the backup.
func (f *File) Write(ctx context.Context, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	if !f.backedUp && f.Backup != "-" {
		old, err := f.Read(ctx)
		if err == nil && len(old) > 0 {
			err = disk.Write(f.Backup, old)
		}
		if err != nil {
			return err
		}
		f.backedUp = true
	}
	switch {
	case f.locked == nil || !f.current(f.locked):
		return disk.Write(f.Path, data)
	case runtime.GOOS == "windows": // A file that is open cannot be replaced there. The backup and journal cover a crash.
		return disk.Overwrite(f.locked, data)
	default:
		return f.replaceLocked(data)
	}
}

// replaceLocked writes atomically and yet keeps the file's inode. Terraform and OpenTofu lock the inode, and one
// that waits for the lock holds it open: after a plain rename it would go on with a file that has no name.
// So a complete stand-in takes the name while the original is rewritten, and then gives it back.
func (f *File) replaceLocked(data []byte) error {
	path, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		return err
	}
	standIn, err := disk.Draft(path, data)
	if err != nil {
		return err
	}
	aside := standIn.Name() + ".original"
	defer func() { _ = os.Remove(aside) }()
	linked := os.Link(path, aside) == nil
	if err := errors.Join(tryLock(standIn), os.Rename(standIn.Name(), path)); err != nil {
		return errors.Join(err, standIn.Close(), os.Remove(standIn.Name()))
	}
	disk.SyncDir(path)
	retired := standIn
	if !linked || errors.Join(f.locked.Chmod(disk.Private), disk.Overwrite(f.locked, data)) != nil || os.Rename(aside, path) != nil {
		retired, f.locked = f.locked, standIn
	}
	disk.SyncDir(path)
	// Another program that holds the nameless file open must fail, not go on with it.
	if info, err := retired.Stat(); err == nil && !hasName(info) {
		_, _ = retired.WriteAt([]byte("superseded"), 0)
	}
	_ = retired.Close() // The state is stored, whatever becomes of this.
	return nil
}

// Lock implements backend.Store. As for Terraform and OpenTofu, the lock is on the state itself, which is created empty if need be.
func (f *File) Lock(_ context.Context, info backend.LockInfo) error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	for f.locked == nil {
		file, err := os.OpenFile(f.Path, os.O_RDWR|os.O_CREATE, disk.Private)
		if err != nil {
			return err
		}
		switch err := tryLock(file); {
		case errors.Is(err, errHeld):
			held := &backend.LockedError{Transient: true}
			if data, err := os.ReadFile(f.beside(".lock.info")); err == nil {
				_ = json.Unmarshal(data, &held.Holder) // Without it, the holder is just unknown.
			}
			_ = file.Close()
			return held
		case err != nil:
			return errors.Join(err, file.Close())
		case f.current(file):
			f.locked = file
		default: // The last holder removed or replaced the file in between.
			_ = file.Close()
		}
	}
	info.Path = f.Path
	data, _ := json.Marshal(info)                                // Plain fields always encode.
	_ = os.WriteFile(f.beside(".lock.info"), data, disk.Private) // It only informs; the lock holds without it.
	return nil
}

// Unlock implements backend.Store.
func (f *File) Unlock(context.Context, string) error {
	if f.locked == nil {
		return errors.New("a local state's lock ends with the process that holds it, and cannot be released by another")
	}
	file := f.locked
	f.locked = nil
	_ = os.Remove(f.beside(".lock.info"))
	if info, err := os.Lstat(f.Path); err == nil && info.Size() == 0 && f.current(file) {
		_ = os.Remove(f.Path) // An empty file means no state, so one that stays does no harm.
	}
	return file.Close()
}

var errHeld = errors.New("the file is locked")
