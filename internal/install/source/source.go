// Package source finds provider packages in registries, network mirrors and folders.
package source

import (
	"context"
	"errors"
	"net/url"
	"runtime"

	"github.com/apparentlymart/go-versions/versions"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"berth/internal/install/lockfile"
)

// ThisPlatform is the platform that berth runs on.
const ThisPlatform = runtime.GOOS + "_" + runtime.GOARCH

// ErrAbsent is the error of a source that works, but does not have what was asked for.
var ErrAbsent = errors.New("not there")

// Source is a place that has provider packages.
type Source interface {
	// Versions lists the versions of a provider, for any platform.
	Versions(ctx context.Context, provider tfaddr.Provider) ([]versions.Version, error)
	// Package finds one build.
	Package(ctx context.Context, provider tfaddr.Provider, version versions.Version, platform string) (Package, error)
	// String names the source in errors.
	String() string
}

// Package is one build of a provider. Exactly one of Dir, Archive and URL is set.
type Package struct {
	Dir     string
	Archive string
	URL     *url.URL
	Retries int

	// Expected, if not empty, holds hashes of which the package must have one.
	Expected []string
	// Siblings are the registry's hashes of all builds of the version.
	Siblings []string
	// Signer is the id of the key that signed Siblings, if one did.
	Signer string
}

// appendVersion skips what is not a version number, as a mirror's stray files are not.
func appendVersion(list []versions.Version, text string) []versions.Version {
	if version, err := lockfile.ParseVersion(text); err == nil {
		return append(list, version)
	}
	return list
}
