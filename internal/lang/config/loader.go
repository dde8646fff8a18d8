package config

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/diag"
	"berth/internal/base/environ"
	"berth/internal/lang/addr"
	v011 "berth/internal/lang/config/v011"
)

// Loader reads configuration from disk or from a snapshot, and remembers what it has read.
// It is safe for concurrent use.
type Loader struct {
	env    environ.Env
	frozen bool // Whether configuration comes from the snapshot alone.

	mu       sync.Mutex
	sources  map[string][]byte
	snapshot Snapshot
}

// NewLoader returns a loader that reads from disk.
func NewLoader(env environ.Env) *Loader {
	return &Loader{env: env, sources: map[string][]byte{}, snapshot: Snapshot{Version: snapshotVersion}.clone()}
}

// Sources gives the decoded text of every file read so far, by the file name in its ranges.
func (l *Loader) Sources() map[string][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.sources)
}

// LoadModule reads one folder, without the modules that it calls. A folder with no
// configuration files is an empty module. The module is never nil, but is partial after errors.
func (l *Loader) LoadModule(dir string) (*Module, hcl.Diagnostics) {
	return l.newBuilder(Options{}).read(addr.Root, filepath.Clean(dir), leaning{})
}

// readModule gives the text of a folder's configuration files.
func (l *Loader) readModule(dir string) (sources []v011.File, diags hcl.Diagnostics) {
	names, err := l.list(dir)
	if err != nil {
		return nil, diag.Error("Unreadable module directory", "The directory %s cannot be read: %s.", dir, cause(err))
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		text, err := l.readConfig(path)
		if err != nil {
			diags = append(diags, l.unreadable(path, err)...)
		}
		sources = append(sources, v011.File{Name: path, Text: text, Override: isOverride(name)})
	}
	return sources, diags
}

func parseAll(sources []v011.File) (files []file, diags hcl.Diagnostics) {
	for _, source := range sources {
		body, fileDiags := parse(source.Text, source.Name)
		diags = append(diags, fileDiags...)
		if body != nil {
			files = append(files, file{body: body, override: source.Override})
		}
	}
	return files, diags
}

// decodeFiles decodes parsed files, and is also given the diagnostics of parsing them.
func decodeFiles(dir string, files []file, diags hcl.Diagnostics) (*Module, hcl.Diagnostics) {
	// A module written for another version explains its own syntax errors.
	if versionDiags := checkRequiredVersion(files); versionDiags.HasErrors() {
		return newModule(dir), versionDiags
	}
	if diags.HasErrors() {
		return newModule(dir), diags
	}
	module, decodeDiags := decodeModule(dir, files)
	return module, append(diags, decodeDiags...)
}

// list names the configuration files of a folder, in the order that they apply.
func (l *Loader) list(dir string) ([]string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.frozen {
		names, ok := l.snapshot.Dirs[filepath.ToSlash(dir)]
		if !ok {
			return nil, errNotSaved()
		}
		return names, nil
	}
	entries, err := os.ReadDir(l.env.Path(dir))
	if err != nil {
		return nil, err
	}
	names := []string{}
	for _, entry := range entries {
		if extension(entry.Name()) != "" && !IsIgnored(entry.Name()) && !isDir(l.env.Path(dir), entry) {
			names = append(names, entry.Name())
		}
	}
	all := slices.Clone(names)
	names = slices.DeleteFunc(names, func(name string) bool {
		ext := extension(name)
		twin := strings.TrimSuffix(name, ext) + strings.Replace(ext, ".tf", ".tofu", 1)
		_, shadowed := slices.BinarySearch(all, twin)
		return twin != name && shadowed
	})
	l.snapshot.Dirs[filepath.ToSlash(dir)] = names
	return names, nil
}

func (l *Loader) readConfig(path string) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	text, saved := l.snapshot.Files[filepath.ToSlash(path)]
	if l.frozen && !saved {
		return nil, errNotSaved()
	}
	if !l.frozen {
		info, err := os.Stat(l.env.Path(path))
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, errors.New("it is not a regular file") // Opening a pipe could wait for ever.
		}
		if text, err = readText(l.env.Path(path)); err != nil {
			return nil, err
		}
		l.snapshot.Files[filepath.ToSlash(path)] = text
	}
	l.sources[path] = text
	return text, nil
}

func (l *Loader) unreadable(path string, err error) hcl.Diagnostics {
	if target, linkErr := os.Readlink(l.env.Path(path)); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
		return diag.Error("Failed to read file", "The file %s is a link to %s, which does not exist. Repair or remove the link.", path, target)
	}
	return unreadable(path, err)
}

func unreadable(path string, err error) hcl.Diagnostics {
	return diag.Error("Failed to read file", "The file %s cannot be read: %s.", path, cause(err))
}

// cause drops the operation and path, which the caller's sentence already gives.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func extension(name string) string {
	for _, ext := range []string{".tf", ".tf.json", ".tofu", ".tofu.json"} {
		if strings.HasSuffix(name, ext) {
			return ext
		}
	}
	return ""
}

// IsIgnored reports whether a file name is hidden, or an editor's backup.
func IsIgnored(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#")
}

func isOverride(name string) bool {
	base := strings.TrimSuffix(name, extension(name))
	return base == "override" || strings.HasSuffix(base, "_override")
}

func isDir(dir string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(filepath.Join(dir, entry.Name()))
	return err == nil && info.IsDir()
}
