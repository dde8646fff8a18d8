// Package install puts providers and modules where Terraform and OpenTofu put them, and finds them there again.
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
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/disk"
	"berth/internal/base/environ"
	"berth/internal/base/notice"
	"berth/internal/install/cliconfig"
	"berth/internal/install/digest"
	"berth/internal/install/lockfile"
	"berth/internal/install/registry"
	"berth/internal/install/source"
)

// Options says where to install. Every field may be left out.
type Options struct {
	Env environ.Env
	// CacheDir remembers the hashes of installed plugins. It may be shared; the default is inside the data directory.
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
	dataDir  string
	settings *cliconfig.Config
	registry *registry.Client
	memo     digest.Memo

	mu       sync.Mutex
	manifest manifest // Nil until it is first needed.
}

// New reads the CLI configuration. The installer is usable even if that has errors.
func New(opts Options) (*Installer, hcl.Diagnostics) {
	dataDir := DataDir(opts.Env)
	opts.Client = cmp.Or(opts.Client, http.DefaultClient)
	if opts.Progress == nil {
		opts.Progress = func(Event) {}
	}
	settings, diags := cliconfig.Load(opts.Env)
	memo := digest.Memo(filepath.Join(cmp.Or(opts.CacheDir, dataDir), "plugin-hashes"))
	in := &Installer{opts: opts, dataDir: dataDir, settings: settings, registry: registry.NewClient(opts.Client, settings, opts.Notify), memo: memo}
	return in, append(diags, overrideWarning(settings)...)
}

// DataDir is where init keeps what it installs and records.
func DataDir(env environ.Env) string { return env.Path(cmp.Or(env.Get("TF_DATA_DIR"), ".terraform")) }

func (in *Installer) lockPath() string { return in.opts.Env.Path(lockfile.Name) }

func (in *Installer) folder(dir string) source.Folder { return source.Folder(in.opts.Env.Path(dir)) }

func (in *Installer) origin(retries int) source.Origin {
	return source.Origin{Client: in.registry, Retries: retries, Env: in.opts.Env}
}

func (in *Installer) say(text string) { in.opts.Progress(Event{Text: text}) }

func (in *Installer) providersDir() source.Folder {
	return source.Folder(filepath.Join(in.dataDir, "providers"))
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

// writeShared writes a file that is no secret, wholly or not at all. A link is followed: teams link one lock file into many folders.
func writeShared(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := disk.Write(path, content); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}
