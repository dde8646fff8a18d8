package config

import (
	"errors"
	"maps"

	"berth/internal/base/environ"
)

const snapshotVersion = 1

// Snapshot is a copy of the configuration that a loader has read, for a saved plan.
// It holds no variable files. Paths use forward slashes.
type Snapshot struct {
	Version int                       `json:"version"`
	Dirs    map[string][]string       `json:"dirs"`             // The configuration files of each folder.
	Files   map[string][]byte         `json:"files"`            // Decoded text, by path.
	Modules map[string]ModuleLocation `json:"modules"`          // By static module address; the root has none.
	Legacy  map[string]bool           `json:"legacy,omitempty"` // The modules read as Terraform 0.11, by static address.
}

// ModuleLocation is where a module call led.
type ModuleLocation struct {
	Source     string `json:"source"`
	Constraint string `json:"constraint,omitempty"`
	Version    string `json:"version,omitempty"`
	Dir        string `json:"dir"`
}

// Snapshot copies all that has been loaded.
func (l *Loader) Snapshot() Snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.snapshot.clone()
}

// NewSnapshotLoader returns a loader that takes configuration from the snapshot and never from
// disk. Give Load the directory that the snapshot was loaded from; it needs no Resolve.
func NewSnapshotLoader(env environ.Env, snapshot Snapshot) *Loader {
	return &Loader{env: env, frozen: true, sources: map[string][]byte{}, snapshot: snapshot.clone()}
}

func (s Snapshot) clone() Snapshot {
	clone := Snapshot{s.Version, map[string][]string{}, map[string][]byte{}, map[string]ModuleLocation{}, map[string]bool{}}
	maps.Copy(clone.Dirs, s.Dirs)
	maps.Copy(clone.Files, s.Files)
	maps.Copy(clone.Modules, s.Modules)
	maps.Copy(clone.Legacy, s.Legacy)
	return clone
}

func errNotSaved() error {
	return errors.New("the saved plan does not hold it; make the plan again")
}
