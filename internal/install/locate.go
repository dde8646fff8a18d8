package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"
	svchost "github.com/hashicorp/terraform-svchost"

	"berth/internal/base/diag"
	"berth/internal/install/cliconfig"
	"berth/internal/install/lockfile"
	"berth/internal/install/source"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
)

// ErrNotInstalled is wrapped by the error of Locate for a plugin that init has not installed.
var ErrNotInstalled = errors.New("not installed")

// Selection is what the lock file says of a provider.
type Selection struct {
	Version  string
	Registry string // The public registry that it goes by; empty for any other host.
}

// Locked reads the lock file. Of a provider under both public names, it gives OpenTofu's entry.
func (in *Installer) Locked() (map[addr.Provider]Selection, hcl.Diagnostics) {
	locks, diags := lockfile.Read(in.lockPath())
	selections := map[addr.Provider]Selection{}
	for address, entry := range locks.Entries {
		provider, registry, _ := addr.ParseProvider(address) // Read has checked it.
		if selections[provider].Registry != addr.OpenTofuRegistry {
			selections[provider] = Selection{entry.Version.String(), registry}
		}
	}
	return selections, diags
}

var publicRegistries = []string{addr.OpenTofuRegistry, addr.TerraformRegistry}

// usualRegistry is the public registry that the lock file names, or else OpenTofu's.
func usualRegistry(locks lockfile.File) string {
	for _, registry := range publicRegistries {
		for address := range locks.Entries {
			if strings.HasPrefix(address, registry+"/") {
				return registry
			}
		}
	}
	return addr.OpenTofuRegistry
}

// fullName applies the rule in the package comment.
func fullName(locks lockfile.File, need Need) tfaddr.Provider {
	host := cmp.Or(need.Provider.Host, need.Registry)
	for _, registry := range publicRegistries {
		if _, locked := locks.Entries[need.Provider.Source(registry)]; locked && host == "" {
			host = registry
		}
	}
	host = cmp.Or(host, need.Known, usualRegistry(locks))
	if comparable, err := svchost.ForComparison(host); err == nil {
		host = string(comparable)
	}
	return tfaddr.Provider{Hostname: svchost.Hostname(host), Namespace: need.Provider.Namespace, Type: need.Provider.Type}
}

// Locate finds a provider's plugin, and checks it against the lock file and the constraints.
// A plugin whose files have not changed is not read again. checksum is empty for a dev override.
func (in *Installer) Locate(required config.Requirement) (executable, checksum string, err error) {
	if dir, ok := in.settings.DevOverrides[required.Provider]; ok {
		executable, err = executableIn(in.opts.Env.Path(dir), required.Provider.Type)
		return executable, "", err
	}
	locks, diags := lockfile.Read(in.lockPath())
	if diags.HasErrors() {
		return "", "", diags
	}
	name := fullName(locks, Need{Requirement: required})
	missing := fmt.Errorf(`the plugin for %s is %w: run "berth init"`, required.Provider, ErrNotInstalled)
	entry, locked := locks.Entries[name.String()]
	if !locked {
		return "", "", missing
	}
	wanted, err := lockfile.ParseConstraints(required.Constraints)
	if err == nil {
		err = checkLockedVersion(name, entry, wanted)
	}
	if err != nil {
		return "", "", err
	}
	dir := in.providersDir().Dir(name, entry.Version, source.ThisPlatform)
	hashes, err := in.memo.Of(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", "", missing
	case err != nil:
		return "", "", fmt.Errorf("cannot check the plugin in %s: %w", dir, err)
	case len(entry.Hashes) > 0 && !entry.Vouches(hashes.All()...):
		return "", "", fmt.Errorf(`the package in %s has a checksum that is not in %s: run "berth init" to install it again`,
			dir, lockfile.Name)
	}
	executable, err = executableIn(dir, name.Type)
	return executable, hashes.Contents, err
}

func checkLockedVersion(name tfaddr.Provider, entry lockfile.Entry, wanted lockfile.Constraints) error {
	if wanted.String() == "" || wanted.Allow(entry.Version) {
		return nil
	}
	return fmt.Errorf(`%s is locked at %s, which %s does not allow: run "berth init -upgrade" to select a version that fits`,
		name, entry.Version, wanted)
}

// executableIn finds terraform-provider-TYPE, which may go on with a version or an extension.
func executableIn(dir, providerType string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	stem := "terraform-provider-" + providerType
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), stem); ok && !entry.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.') {
			return filepath.Abs(filepath.Join(dir, entry.Name()))
		}
	}
	return "", fmt.Errorf("the package holds no executable named %s", stem)
}

func overrideWarning(settings *cliconfig.Config) hcl.Diagnostics {
	if len(settings.DevOverrides) == 0 {
		return nil
	}
	var list strings.Builder
	for _, provider := range slices.SortedFunc(maps.Keys(settings.DevOverrides), addr.Provider.Compare) {
		fmt.Fprintf(&list, "\n - %s in %s", provider, settings.DevOverrides[provider])
	}
	return diag.Warning("Provider development overrides are in effect",
		"The CLI configuration takes these plugins from folders of its own, unchecked. What they write to state may not suit any release:%s", list.String())
}
