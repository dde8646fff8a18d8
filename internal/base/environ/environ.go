// Package environ carries a working directory and environment variables as a value, so that
// one process can work on several configurations at once.
package environ

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Env is where a run takes place. The zero value has no variables.
type Env struct {
	// Dir is an absolute path at which relative paths start. If it is empty, they start at the process's working directory.
	Dir string
	// Vars holds entries of the form NAME=value. A later one overrides an earlier one.
	Vars []string
}

// Process gives the process's own directory and variables.
func Process() Env { return Env{Vars: os.Environ()} }

// Get gives a variable's value, or "" if it is not set.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e.Vars) {
		if key, value, _ := strings.Cut(entry, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// WithPrefix gives the variables whose names start with a prefix, by the rest of their names.
func (e Env) WithPrefix(prefix string) map[string]string {
	found := map[string]string{}
	for _, entry := range e.Vars {
		if rest, matches := strings.CutPrefix(entry, prefix); matches {
			name, value, _ := strings.Cut(rest, "=")
			found[name] = value
		}
	}
	return found
}

// Path gives the name by which the process can open a file. An empty name stays empty.
func (e Env) Path(name string) string {
	if e.Dir == "" || name == "" || filepath.IsAbs(name) {
		return name
	}
	// filepath.Join would resolve "link/.." by its spelling, and not as the system does.
	return e.Dir + string(filepath.Separator) + name
}

// Unpath undoes Path.
func (e Env) Unpath(path string) string {
	if e.Dir == "" {
		return path
	}
	return strings.TrimPrefix(path, e.Dir+string(filepath.Separator))
}

// Abs is filepath.Abs, starting at Dir.
func (e Env) Abs(name string) (string, error) { return filepath.Abs(e.Path(cmp.Or(name, "."))) }

// EvalSymlinks is filepath.EvalSymlinks, starting at Dir. A relative name gives a relative result.
func (e Env) EvalSymlinks(name string) (string, error) {
	target, err := filepath.EvalSymlinks(e.Path(name))
	if err != nil || e.Path(name) == name {
		return target, err
	}
	start, err := filepath.EvalSymlinks(e.Dir)
	if err != nil {
		return "", err
	}
	return filepath.Rel(start, target)
}

// ExpandHome replaces a leading ~ by the home directory.
func (e Env) ExpandHome(path string) (string, error) {
	rest, inHome := strings.CutPrefix(path, "~")
	variable := "HOME"
	if runtime.GOOS == "windows" {
		variable = "USERPROFILE"
	}
	switch {
	case !inHome:
		return path, nil
	case rest != "" && rest[0] != '/' && rest[0] != '\\':
		return "", errors.New("~ stands only for your own home directory, not another user's")
	case e.Get(variable) == "":
		return "", errors.New("~ has no meaning, because " + variable + " is not set")
	}
	return filepath.Join(e.Get(variable), rest), nil
}
