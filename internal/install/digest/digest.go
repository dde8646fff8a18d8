// Package digest computes the hashes that a lock file holds, and remembers those of installed
// packages, since the AWS plugin takes seconds to read.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/mod/sumdb/dirhash"
)

// Archive is the "zh:" hash: that of the zip file as it was published.
func Archive(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return "zh:" + hex.EncodeToString(sum.Sum(nil)), errors.Join(err, file.Close())
}

// Contents is the "h1:" hash of an unpacked package.
func Contents(dir string) (string, error) {
	real, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	return dirhash.HashDir(real, "", dirhash.Hash1)
}

// Hashes are those of one package.
type Hashes struct {
	Contents string `json:"contents"`
	Archive  string `json:"archive,omitempty"` // Known only if berth unpacked it.
}

// All lists the hashes that are known.
func (h Hashes) All() []string {
	if h.Archive == "" {
		return []string{h.Contents}
	}
	return []string{h.Contents, h.Archive}
}

// Memo is a folder that holds the hashes of packages for as long as their files are untouched.
// It is only a cache: a note that cannot be read or written costs one more hashing.
type Memo string

type note struct {
	Version int    `json:"version"`
	Stamp   string `json:"stamp"`
	Hashes
}

const noteVersion = 1

// Of hashes the package in dir, unless the memo knows it.
func (m Memo) Of(dir string) (Hashes, error) {
	path, stamp, err := m.examine(dir)
	if err != nil {
		return Hashes{}, err
	}
	var known note
	if content, err := os.ReadFile(path); err == nil && json.Unmarshal(content, &known) == nil && known.Version == noteVersion && known.Stamp == stamp {
		return known.Hashes, nil
	}
	contents, err := Contents(dir)
	if err != nil {
		return Hashes{}, err
	}
	write(path, note{noteVersion, stamp, Hashes{Contents: contents}})
	return Hashes{Contents: contents}, nil
}

// Remember notes the hashes of a package that has just been put in dir.
func (m Memo) Remember(dir string, hashes Hashes) {
	if path, stamp, err := m.examine(dir); err == nil {
		write(path, note{noteVersion, stamp, hashes})
	}
}

func write(path string, n note) {
	if content, err := json.Marshal(n); err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, content, 0o600)
	}
}

// examine gives the place of a package's note, and a stamp that changes whenever its files do.
func (m Memo) examine(dir string) (notePath, stamp string, err error) {
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", "", err
	}
	names, err := dirhash.DirFiles(dir, "")
	if err != nil {
		return "", "", err
	}
	sum := sha256.New()
	for _, name := range names {
		identity, err := identify(filepath.Join(dir, name))
		if err != nil {
			return "", "", err
		}
		fmt.Fprintf(sum, "%q %s\n", name, identity)
	}
	return filepath.Join(string(m), fmt.Sprintf("%x.json", sha256.Sum256([]byte(dir)))), hex.EncodeToString(sum.Sum(nil)), nil
}
