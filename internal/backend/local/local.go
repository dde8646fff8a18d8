// Package local keeps state in files, laid out and locked as Terraform and OpenTofu do it.
package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"berth/internal/backend"
	"berth/internal/base/environ"
)

// The usual names.
const (
	StateFile    = "terraform.tfstate"
	WorkspaceDir = "terraform.tfstate.d"
	// NoBackup, as the path of a backup, asks for none.
	NoBackup = "-"
)

// Backend is the local backend. The zero value uses the usual names in the working directory.
type Backend struct {
	Env          environ.Env
	Path         string // Of the default workspace.
	WorkspaceDir string
	// Override is the path for every workspace, and Backup the path of its backup, or NoBackup.
	Override, Backup string
}

var _ backend.Backend = Backend{}

func (b Backend) dir(workspace string) string {
	return b.Env.Path(filepath.Join(cmp.Or(b.WorkspaceDir, WorkspaceDir), workspace))
}

// Store implements backend.Backend.
func (b Backend) Store(workspace string) (backend.Store, error) {
	path := cmp.Or(b.Path, StateFile)
	if workspace != backend.DefaultWorkspace {
		path = filepath.Join(b.dir(workspace), StateFile)
	}
	path = b.Env.Path(cmp.Or(b.Override, path))
	backup := cmp.Or(b.Backup, path+".backup")
	if backup != NoBackup {
		backup = b.Env.Path(backup)
	}
	return &File{Path: path, Backup: backup}, backend.CheckWorkspace(workspace)
}

// Workspaces implements backend.Backend.
func (b Backend) Workspaces(context.Context) ([]string, error) {
	entries, err := os.ReadDir(b.dir(""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := []string{backend.DefaultWorkspace}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != backend.DefaultWorkspace {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Create implements backend.Backend.
func (b Backend) Create(_ context.Context, workspace string) error {
	return os.MkdirAll(b.dir(workspace), 0o755)
}

// Delete implements backend.Backend.
func (b Backend) Delete(_ context.Context, workspace string) error {
	if err := backend.CheckWorkspace(workspace); err != nil {
		return err
	}
	return os.RemoveAll(b.dir(workspace))
}
