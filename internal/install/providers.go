package install

import (
	"context"
	"fmt"
	"maps"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/hashicorp/hcl/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"berth/internal/base/diag"
	"berth/internal/install/lockfile"
	"berth/internal/install/source"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
)

// Demand is how much a provider's plugin is needed.
type Demand uint8

// A plugin that is not installed keeps whatever entry it has in the lock file, for Terraform and OpenTofu.
const (
	Required Demand = iota
	Possible        // Install it, but only warn if that fails.
	Unused          // berth serves the provider itself: do not look for the plugin.
)

// Need is a provider of the configuration or the state. The built-in provider is skipped.
type Need struct {
	config.Requirement
	Demand Demand
	Known  string // The public registry by which the state knows the provider, if it does.
}

// ProviderOptions are the flags of init.
type ProviderOptions struct {
	Upgrade    bool
	Readonly   bool     // -lockfile=readonly
	PluginDirs []string // -plugin-dir: these alone are searched.
}

// Providers installs plugins and brings the lock file up to date. It drops the entries of
// providers that are not among the needs. changed tells that it wrote the file; after an error it does not.
func (in *Installer) Providers(ctx context.Context, needs []Need, opts ProviderOptions) (changed bool, diags hcl.Diagnostics) {
	if opts.Upgrade && opts.Readonly {
		return false, diag.Error("Incompatible flags", "-upgrade must write the lock file, and -lockfile=readonly forbids that.")
	}
	locks, diags := lockfile.Read(in.lockPath())
	if diags.HasErrors() {
		return false, diags
	}
	entries, diags := in.lockEach(ctx, locks, needs, "Failed to install provider", func(job providerJob) (lockfile.Entry, error) {
		if opts.Readonly && !job.locked {
			return job.entry, fmt.Errorf(`%s has no entry for it, and -lockfile=readonly forbids adding one; run "berth init" without that flag`, lockfile.Name)
		}
		return in.installProvider(ctx, job, opts)
	})
	switch {
	case diags.HasErrors():
		return false, diags
	case opts.Readonly && !maps.EqualFunc(entries, locks.Entries, lockfile.Entry.Equal):
		return false, append(diags, diag.Warning("Provider lock file not updated",
			`%s is out of date, and was left as it is. To update it, run "berth init" without -lockfile=readonly.`,
			lockfile.Name)...)
	}
	changed, saveDiags := in.saveLocks(locks, entries)
	return changed, append(diags, saveDiags...)
}

// providerJob is the work on one provider.
type providerJob struct {
	name   tfaddr.Provider
	wanted lockfile.Constraints
	entry  lockfile.Entry
	locked bool
}

// lockEach gives the entries that the lock file should hold, asking work for those of the plugins in demand.
func (in *Installer) lockEach(ctx context.Context, locks lockfile.File, needs []Need, failure string,
	work func(providerJob) (lockfile.Entry, error)) (map[string]lockfile.Entry, hcl.Diagnostics) {
	entries := map[string]lockfile.Entry{}
	var diags hcl.Diagnostics
	for _, need := range needs {
		if need.Provider == addr.Builtin {
			continue
		}
		for _, registry := range publicRegistries { // Terraform and OpenTofu may each have an entry of its own.
			if entry, ok := locks.Entries[need.Provider.Source(registry)]; ok {
				entries[need.Provider.Source(registry)] = entry
			}
		}
		if _, overridden := in.settings.DevOverrides[need.Provider]; overridden || need.Demand == Unused {
			continue
		}
		job := providerJob{name: fullName(locks, need)}
		job.entry, job.locked = locks.Entries[job.name.String()]
		var err error
		if job.wanted, err = lockfile.ParseConstraints(need.Constraints); err == nil {
			job.entry, err = work(job)
		}
		switch {
		case ctx.Err() != nil:
			return nil, append(diags, diag.From("Interrupted", ctx.Err())...)
		case err == nil:
			job.entry.Constraints = job.wanted.String()
			entries[job.name.String()] = job.entry
		case need.Demand == Possible:
			diags = append(diags, diag.Warning(failure,
				"%s: %s.\n\nberth goes on without it, and will say so if the configuration turns out to need it.", need.Provider, err)...)
		default:
			diags = append(diags, diag.ErrorAt(need.Range, failure, "%s: %s.", need.Provider, err)...)
		}
	}
	return entries, diags
}

func (in *Installer) saveLocks(locks lockfile.File, entries map[string]lockfile.Entry) (changed bool, diags hcl.Diagnostics) {
	if maps.EqualFunc(entries, locks.Entries, lockfile.Entry.Equal) {
		return false, nil
	}
	locks.Entries = entries
	err := writeShared(in.lockPath(), locks.Bytes())
	return err == nil, diag.From("Failed to write the dependency lock file", err)
}

// choose keeps the locked version, or else takes the newest one that the constraints allow.
func (in *Installer) choose(ctx context.Context, job providerJob, from sources, upgrade bool) (lockfile.Entry, error) {
	if job.locked && !upgrade {
		in.say(fmt.Sprintf("Keeping %s at its locked version", shortName(job.name)))
		return job.entry, checkLockedVersion(job.name, job.entry, job.wanted)
	}
	if constraints := job.wanted.String(); constraints != "" {
		in.say(fmt.Sprintf("Finding %s versions matching %q...", shortName(job.name), constraints))
	} else {
		in.say(fmt.Sprintf("Finding latest version of %s...", shortName(job.name)))
	}
	version, err := from.newest(ctx, job.name, job.wanted)
	if job.locked && version == job.entry.Version {
		return job.entry, err
	}
	return lockfile.Entry{Version: version}, err
}

func shortName(name tfaddr.Provider) string {
	if name.Hostname == addr.OpenTofuRegistry || name.Hostname == addr.TerraformRegistry {
		return name.Namespace + "/" + name.Type
	}
	return name.String()
}

func release(name tfaddr.Provider, version versions.Version) string {
	return shortName(name) + " v" + version.String()
}

func (in *Installer) installProvider(ctx context.Context, job providerJob, opts ProviderOptions) (lockfile.Entry, error) {
	from, err := in.sourcesFor(ctx, job.name, opts.PluginDirs)
	if err != nil {
		return job.entry, err
	}
	entry, err := in.choose(ctx, job, from, opts.Upgrade)
	if err != nil {
		return entry, err
	}
	title := release(job.name, entry.Version)
	target := in.providersDir().Dir(job.name, entry.Version, source.ThisPlatform)
	if hashes, err := in.memo.Of(target); err == nil && entry.Vouches(hashes.All()...) {
		in.say("Using previously-installed " + title)
		return entry.With(hashes.Contents), nil
	}
	home := target
	if cache := in.settings.PluginCache; cache != "" && opts.PluginDirs == nil {
		home = in.folder(cache).Dir(job.name, entry.Version, source.ThisPlatform)
		unlock, err := lockCacheEntry(ctx, home)
		if err != nil {
			return entry, err
		}
		defer unlock()
		if hashes, err := in.memo.Of(home); err == nil && (entry.Vouches(hashes.All()...) || in.settings.TrustCache) {
			in.say("Using " + title + " from the shared cache directory")
			return entry.With(hashes.Contents), link(home, target)
		}
	}

	in.say("Installing " + title + "...")
	pkg, err := from.find(ctx, job.name, entry.Version, source.ThisPlatform)
	if err != nil {
		return entry, err
	}
	hashes, err := in.place(ctx, pkg, job.name, entry, home)
	if err == nil {
		err = link(home, target)
	}
	if err != nil {
		return entry, err
	}
	in.say(fmt.Sprintf("Installed %s (%s)", title, assurance(pkg)))
	return entry.With(hashes.Contents).With(pkg.Siblings...), nil
}

func assurance(pkg source.Package) string {
	switch {
	case pkg.Signer != "":
		return "signed, key ID " + pkg.Signer
	case len(pkg.Expected) > 0:
		return "verified checksum"
	}
	return "unauthenticated"
}
