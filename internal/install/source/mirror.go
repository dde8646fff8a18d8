package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"

	"github.com/apparentlymart/go-versions/versions"
	tfaddr "github.com/hashicorp/terraform-registry-address"
	svchost "github.com/hashicorp/terraform-svchost"

	"berth/internal/install/registry"
)

// Folder is a filesystem mirror, whose packages may be zipped or unpacked.
type Folder string

func (f Folder) String() string { return string(f) }

// Dir is where the unpacked layout keeps a package. The plugin cache and .terraform/providers use it too.
func (f Folder) Dir(provider tfaddr.Provider, version versions.Version, platform string) string {
	return filepath.Join(string(f), provider.String(), version.String(), platform)
}

var archiveName = regexp.MustCompile(`^terraform-provider-[^_]+_([^_]+)_[^_]+_[^_]+\.zip$`)

// Versions lists the folder's versions of a provider.
func (f Folder) Versions(_ context.Context, provider tfaddr.Provider) (list []versions.Version, err error) {
	entries, err := os.ReadDir(filepath.Join(string(f), provider.String()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrAbsent
	}
	for _, entry := range entries {
		list = appendVersion(list, archiveName.ReplaceAllString(entry.Name(), "$1"))
	}
	return list, err
}

// Package prefers an unpacked package, which can be linked to.
func (f Folder) Package(_ context.Context, provider tfaddr.Provider, version versions.Version, platform string) (Package, error) {
	dir := f.Dir(provider, version, platform)
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return Package{Dir: dir}, nil
	}
	archive := filepath.Join(string(f), provider.String(), fmt.Sprintf("terraform-provider-%s_%s_%s.zip", provider.Type, version, platform))
	_, err := os.Stat(archive)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrAbsent
	}
	return Package{Archive: archive}, err
}

type networkMirror struct {
	client  *registry.Client
	base    *url.URL
	host    svchost.Hostname
	retries int
}

// NetworkMirror is the source at an https URL that speaks the mirror protocol.
func NetworkMirror(client *registry.Client, location string, retries int) (Source, error) {
	base, err := url.Parse(location)
	if err != nil || base.Scheme != "https" {
		return nil, errors.New("the URL of a network mirror must start with https://")
	}
	host, err := svchost.ForComparison(base.Host)
	if err != nil {
		return nil, fmt.Errorf("the network mirror's host name is invalid: %w", err)
	}
	return networkMirror{client, base, host, retries}, nil
}

func (m networkMirror) String() string { return registry.Show(m.base) }

func (m networkMirror) get(ctx context.Context, provider tfaddr.Provider, name string, document any) (registry.Answer, error) {
	answer, err := m.client.GetJSON(ctx, m.host, m.base.JoinPath(provider.Hostname.String(), provider.Namespace, provider.Type, name), document)
	return answer, absence(err)
}

func absence(err error) error {
	if errors.Is(err, registry.ErrNotFound) {
		return ErrAbsent
	}
	return err
}

func (m networkMirror) Versions(ctx context.Context, provider tfaddr.Provider) (list []versions.Version, err error) {
	var index struct{ Versions map[string]struct{} }
	_, err = m.get(ctx, provider, "index.json", &index)
	for text := range index.Versions {
		list = appendVersion(list, text)
	}
	return list, err
}

func (m networkMirror) Package(ctx context.Context, provider tfaddr.Provider, version versions.Version, platform string) (Package, error) {
	var builds struct {
		Archives map[string]struct {
			URL    string
			Hashes []string
		}
	}
	answer, err := m.get(ctx, provider, version.String()+".json", &builds)
	if err != nil {
		return Package{}, err
	}
	build, ok := builds.Archives[platform]
	if !ok {
		return Package{}, ErrAbsent
	}
	location, err := answer.Resolve(build.URL)
	return Package{URL: location, Retries: m.retries, Expected: build.Hashes}, err
}
