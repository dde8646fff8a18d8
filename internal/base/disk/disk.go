// Package disk writes files that must survive a crash and may hold secrets.
package disk

import (
	"errors"
	"os"
	"path/filepath"
)

// Private is the mode of every file that may hold a secret.
const Private = 0o600

// Write replaces a file wholly or not at all. A path that is not a regular file, such as a pipe, is written in place.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, Private)
	}
	file, err := Draft(path, data)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Close(), os.Rename(file.Name(), path)); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	SyncDir(path)
	return nil
}

// Draft writes durably to a new hidden file beside path, and leaves it open.
func Draft(path string, data []byte) (*os.File, error) {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return nil, err
	}
	if err := Overwrite(file, data); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return file, nil
}

// Overwrite durably replaces an open file's content. A crash can leave it torn.
func Overwrite(file *os.File, data []byte) error {
	if _, err := file.WriteAt(data, 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(data))), file.Sync())
}

// Append durably adds to a file. It creates none, since an end without its beginning is of no use.
func Append(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, Private)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// SyncDir makes a file's name durable, on the systems that can.
func SyncDir(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}
