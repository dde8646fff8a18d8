// Package fetch downloads and unpacks packages: git repositories, S3 objects, archives and folders.
package fetch

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"time"

	getter "github.com/hashicorp/go-getter/v2"

	"berth/internal/base/environ"
)

// The limits on one archive.
const (
	MaxFiles    = 200_000
	MaxUnpacked = 8 << 30
)

// decompressors refuse names that hold "..", and write links as plain files, so that nothing
// lands outside the destination.
func decompressors() map[string]getter.Decompressor {
	all := getter.LimitedDecompressors(MaxFiles, MaxUnpacked)
	for name, inner := range all {
		all[name] = guarded{inner}
	}
	return all
}

// guarded turns go-getter's panic on a zip entry that it cannot open into an error.
type guarded struct{ getter.Decompressor }

func (g guarded) Decompress(dst, src string, dir bool, umask fs.FileMode) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the archive is damaged, or compressed by an unknown method")
		}
	}()
	return g.Decompressor.Decompress(dst, src, dir, umask)
}

// Unzip unpacks a zip file into dir.
func Unzip(archive, dir string) error {
	return decompressors()["zip"].Decompress(dir, archive, true, 0)
}

// Package puts the package of an Address at dir, which must not exist. Its errors hold no secrets.
func Package(ctx context.Context, env environ.Env, client *http.Client, location, dir string) error {
	fetcher := getter.Client{
		Decompressors:   decompressors(),
		DisableSymlinks: true,
		Getters: []getter.Getter{
			gitGetter{env}, s3Getter{},
			&getter.HttpGetter{
				Client: client, Netrc: true, DoNotCheckHeadFirst: true,
				ReadTimeout: 30 * time.Minute, MaxBytes: MaxUnpacked, XTerraformGetLimit: 10,
			},
			fileGetter{new(getter.FileGetter)},
		},
	}
	if _, err := fetcher.Get(ctx, &getter.Request{Src: location, Dst: dir, GetMode: getter.ModeDir}); err != nil {
		return errors.New(Redact(err.Error()))
	}
	return nil
}

// Subdir finds a package's subfolder, whose name may hold a * that matches one folder.
func Subdir(dir, pattern string) (string, error) {
	if pattern == "" {
		return dir, nil
	}
	return getter.SubdirGlob(dir, pattern)
}

// fileGetter takes only file URLs. go-getter's own would take whatever no other getter had.
type fileGetter struct{ *getter.FileGetter }

func (fileGetter) Detect(req *getter.Request) (bool, error) { return isKind(req, "file"), nil }

func isKind(req *getter.Request, kind string) bool {
	if req.Forced != "" {
		return req.Forced == kind
	}
	parts := scheme.FindStringSubmatch(req.Src)
	return parts != nil && parts[1] == kind
}
