// Package install puts providers and modules where the peers put them, and finds them there again.
// It works in the process's working directory, and reads the process's environment.
//
// Every command starts with New. Commands that only use what is installed reach no network:
//
//	tree, diags := loader.Load(".", config.Options{Resolve: installer.Resolve})
//	executable, checksum, err := installer.Locate(requirement) // For plugin.Options.Locate.
//
// "get" and "init" load the configuration while installing its modules:
//
//	modules := installer.Modules(ctx, upgrade)
//	tree, diags := loader.Load(".", config.Options{Resolve: modules.Resolve})
//	diags = append(diags, modules.Finish(tree)...)
//
// "init" then calls Providers, and "providers lock" calls Lock, with a Need for each provider of
// the configuration and the state. Locked tells what the lock file selects.
//
// # Which registry
//
// A provider of a public registry goes by the name that its source spells out; else by the one
// that the lock file has for it; else by Need.Known; else by that of the lock file's other
// providers; else by OpenTofu's. It is downloaded under the same name, since the two registries'
// builds have different hashes. Modules follow the lock file's providers.
package install

import (
	"cmp"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/notice"
	"berth/internal/install/cliconfig"
	"berth/internal/install/digest"
	"berth/internal/install/registry"
	"berth/internal/install/source"
)

// Options says where to install. Every field may be left out.
type Options struct {
	DataDir string // .terraform, unless TF_DATA_DIR moves it.
	// CacheDir remembers the hashes of installed plugins. It may be shared; the default is inside DataDir.
	CacheDir string
	Progress func(Event)
	Client   *http.Client
	Notify   *notice.Board // Told of retries.
}

// Event tells of progress. One with Text is a line for the user, without its "- ".
// One without is the state of the download that the last line announced, and comes often.
type Event struct {
	Text        string
	Done, Total int64 // Bytes. Total is -1 if the server did not say.
}

// Installer serves one working directory. Locate, Locked and Resolve are safe for concurrent use.
type Installer struct {
	opts     Options
	settings *cliconfig.Config
	registry *registry.Client
	memo     digest.Memo

	mu       sync.Mutex
	manifest manifest // Nil until it is first needed.
}

// New reads the CLI configuration. The installer is usable even if that has errors.
func New(opts Options) (*Installer, hcl.Diagnostics) {
	opts.DataDir = cmp.Or(opts.DataDir, os.Getenv("TF_DATA_DIR"), ".terraform")
	opts.Client = cmp.Or(opts.Client, http.DefaultClient)
	if opts.Progress == nil {
		opts.Progress = func(Event) {}
	}
	settings, diags := cliconfig.Load()
	memo := digest.Memo(filepath.Join(cmp.Or(opts.CacheDir, opts.DataDir), "plugin-hashes"))
	return &Installer{opts: opts, settings: settings, registry: registry.NewClient(opts.Client, settings, opts.Notify), memo: memo}, append(diags, overrideWarning(settings)...)
}

func (in *Installer) say(text string) { in.opts.Progress(Event{Text: text}) }

func (in *Installer) providersDir() source.Folder {
	return source.Folder(filepath.Join(in.opts.DataDir, "providers"))
}

// stage makes a scratch folder from which a rename reaches target, and a way to remove it.
func stage(target string) (dir string, remove func(), err error) {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return "", nil, err
	}
	dir, err = os.MkdirTemp(filepath.Dir(target), ".staging-*")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// replace moves a finished folder or link into place. A link at target is removed, never followed.
func replace(target, finished string) error {
	if err := os.RemoveAll(target); err != nil {
		return err
	}
	return os.Rename(finished, target)
}

func writeAtomically(path string, content []byte) error {
	if real, err := filepath.EvalSymlinks(path); err == nil { // Teams link one lock file into many folders.
		path = real
	}
	dir, remove, err := stage(path)
	if err != nil {
		return err
	}
	defer remove()
	file, err := os.Create(filepath.Join(dir, "new"))
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
