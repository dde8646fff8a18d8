package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"berth/internal/install/digest"
	"berth/internal/install/fetch"
	"berth/internal/install/lockfile"
	"berth/internal/install/source"
)

var errAltered = errors.New("the package does not have the checksum that its source published, so it is damaged or has been altered")

// unpack gives the folder of a package that has passed every check, using scratch if it is not unpacked yet.
func (in *Installer) unpack(ctx context.Context, pkg source.Package, locked lockfile.Entry, scratch string) (dir string, hashes digest.Hashes, err error) {
	dir = pkg.Dir
	if dir != "" {
		hashes, err = in.memo.Of(dir)
	} else {
		dir = filepath.Join(scratch, "package")
		hashes, err = in.unzip(ctx, pkg, scratch, dir)
	}
	switch {
	case err != nil:
	case len(pkg.Expected) > 0 && !(lockfile.Entry{Hashes: pkg.Expected}).Vouches(hashes.All()...):
		err = errAltered
	case len(locked.Hashes) > 0 && !locked.Vouches(hashes.All()...):
		err = fmt.Errorf(`the package has a checksum that is not in %s; `+
			`if its checksums are for other platforms, add this one's with "berth providers lock"`, lockfile.Name)
	}
	return dir, hashes, err
}

func (in *Installer) unzip(ctx context.Context, pkg source.Package, scratch, dir string) (hashes digest.Hashes, err error) {
	archive := pkg.Archive
	if pkg.URL != nil {
		archive = filepath.Join(scratch, "package.zip")
		progress := func(done, total int64) { in.opts.Progress(Event{Done: done, Total: total}) }
		if err := in.registry.Download(ctx, pkg.URL, archive, pkg.Retries, progress); err != nil {
			return hashes, err
		}
	}
	if hashes.Archive, err = digest.Archive(archive); err != nil {
		return hashes, err
	}
	// Where only the archive's own hash can vouch for it, a wrong one is never opened.
	mayVouch := func(hash string) bool { return hash == hashes.Archive || strings.HasPrefix(hash, "h1:") }
	if len(pkg.Expected) > 0 && !slices.ContainsFunc(pkg.Expected, mayVouch) {
		return hashes, errAltered
	}
	if err := fetch.Unzip(archive, dir); err != nil {
		return hashes, fmt.Errorf("the package cannot be unpacked: %w", err)
	}
	hashes.Contents, err = digest.Contents(dir)
	return hashes, err
}

// place installs a package at target. What is there stays until the new one is whole and checked.
func (in *Installer) place(ctx context.Context, pkg source.Package, name tfaddr.Provider, locked lockfile.Entry, target string) (digest.Hashes, error) {
	scratch, remove, err := stage(target)
	if err != nil {
		return digest.Hashes{}, err
	}
	defer remove()
	dir, hashes, err := in.unpack(ctx, pkg, locked, scratch)
	if err != nil {
		return hashes, err
	}
	executable, err := executableIn(dir, name.Type)
	if err != nil {
		return hashes, err
	}
	if pkg.Dir != "" {
		return hashes, link(dir, target)
	}
	if err := os.Chmod(executable, 0o755); err != nil { // A zip made on Windows has no modes.
		return hashes, err
	}
	// Another run may be using an identical package in the shared cache.
	if present, err := in.memo.Of(target); err != nil || present.Contents != hashes.Contents {
		if err := replace(target, dir); err != nil {
			return hashes, err
		}
	}
	in.memo.Remember(target, hashes)
	return hashes, nil
}

// link makes target lead to dir, or be a copy of it where links are not allowed.
func link(dir, target string) error {
	from, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if to, err := os.Stat(target); err == nil && os.SameFile(from, to) {
		return nil
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	scratch, remove, err := stage(target)
	if err != nil {
		return err
	}
	defer remove()
	finished := filepath.Join(scratch, "link")
	if os.Symlink(dir, finished) != nil {
		if err := os.CopyFS(finished, os.DirFS(dir)); err != nil {
			return err
		}
	}
	return replace(target, finished)
}

// lockCacheEntry waits until no other run of berth is installing the same package in the cache.
func lockCacheEntry(ctx context.Context, dir string) (unlock func(), err error) {
	lock := flock.New(dir + ".lock")
	if err = os.MkdirAll(filepath.Dir(dir), 0o755); err == nil {
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if errors.Is(err, os.ErrPermission) { // A cache that cannot be written can still be read.
		return func() {}, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot use the plugin cache: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}
