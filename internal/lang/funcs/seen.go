package funcs

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"berth/internal/base/environ"
)

// Seen collects a digest of all that functions find on disk, so that an apply can tell if it finds the same as its plan.
// The zero value is ready for concurrent use, and a nil one collects nothing.
type Seen struct {
	Environ environ.Env // Paths are noted relative to its directory.

	mu      sync.Mutex
	digests Digests
}

// Digests holds what was found, by a key such as "content app.json". It never holds a file's text.
type Digests map[string]string

// The things that can be seen of a path. A match is the list of files that a pattern gives.
const (
	seenContent   = "content"
	seenExistence = "existence"
	seenMatch     = "match"
)

// absent stands for the content of a file that cannot be opened.
const absent = "absent"

func (s *Seen) note(what, path, digest string) {
	if s == nil {
		return
	}
	// A plan may be applied in another checkout, where the same file has another absolute path.
	if cwd, err := s.Environ.Abs("."); err == nil && filepath.IsAbs(path) {
		if relative, err := filepath.Rel(cwd, path); err == nil {
			path = relative
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.digests == nil {
		s.digests = Digests{}
	}
	s.digests[what+" "+filepath.ToSlash(path)] = digest
}

// File notes the content of a file that something other than a function will read. One that is not there yet is left out.
func (s *Seen) File(path string) {
	file, err := os.Open(s.Environ.Path(filepath.Clean(path)))
	if err != nil {
		return
	}
	watched := s.watch(file)
	_, _ = io.Copy(io.Discard, watched) // What cannot be read gives another digest.
	_ = watched.Close()
}

// Digests gives all that has been seen. Of a file that was read twice, the later content counts.
func (s *Seen) Digests() Digests {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.digests)
}

// Changed lists, sorted, the paths that both have seen and that differ.
func (d Digests) Changed(later Digests) (paths []string) {
	for key, digest := range later {
		if earlier, seen := d[key]; seen && earlier != digest {
			_, path, _ := strings.Cut(key, " ")
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// seenFile notes the digest of what has been read from it when it is closed.
type seenFile struct {
	io.Reader
	close func() error
}

func (f seenFile) Close() error { return f.close() }

func (s *Seen) watch(file *os.File) io.ReadCloser {
	if s == nil {
		return file
	}
	sum := sha256.New()
	return seenFile{io.TeeReader(file, sum), func() error {
		s.note(seenContent, file.Name(), hex.EncodeToString(sum.Sum(nil)))
		return file.Close()
	}}
}
