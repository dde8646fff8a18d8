package install

import (
	"context"
	"fmt"
	"os"
	"regexp"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/diag"
	"berth/internal/install/lockfile"
	"berth/internal/install/source"
)

// LockOptions are the flags of "providers lock".
type LockOptions struct {
	Platforms []string // Such as linux_amd64; this machine's if empty.
	// Without a mirror each provider's own registry is asked, whatever the CLI configuration says.
	FSMirror, NetMirror string
}

var platformName = regexp.MustCompile(`^[a-z0-9]+_[a-z0-9]+$`)

// Lock records the hashes of each platform's package, and installs nothing. It keeps the entries
// of providers that are not among the needs, so the caller can pass just those that the user named.
func (in *Installer) Lock(ctx context.Context, needs []Need, opts LockOptions) (changed bool, diags hcl.Diagnostics) {
	if opts.Platforms == nil {
		opts.Platforms = []string{source.ThisPlatform}
	}
	for _, platform := range opts.Platforms {
		if !platformName.MatchString(platform) {
			return false, diag.Error("Invalid target platform", "%q is not a platform such as linux_amd64.", platform)
		}
	}
	var from source.Source = in.origin(in.settings.DownloadRetries)
	switch {
	case opts.FSMirror != "" && opts.NetMirror != "":
		return false, diag.Error("Invalid installation method options", "Give -fs-mirror or -net-mirror, not both.")
	case opts.FSMirror != "":
		from = in.folder(opts.FSMirror)
	case opts.NetMirror != "":
		var err error
		if from, err = source.NetworkMirror(in.registry, opts.NetMirror, in.settings.DownloadRetries); err != nil {
			return false, diag.From("Invalid network mirror URL", err)
		}
	}
	locks, diags := lockfile.Read(in.lockPath())
	if diags.HasErrors() {
		return false, diags
	}
	entries, diags := in.lockEach(ctx, locks, needs, "Could not retrieve providers for locking", func(job providerJob) (lockfile.Entry, error) {
		entry, err := in.choose(ctx, job, sources{from}, false)
		for _, platform := range opts.Platforms {
			if err == nil {
				entry, err = in.lockPlatform(ctx, job, sources{from}, entry, platform)
			}
		}
		return entry, err
	})
	if diags.HasErrors() {
		return false, diags
	}
	for address, entry := range locks.Entries {
		if _, settled := entries[address]; !settled {
			entries[address] = entry
		}
	}
	changed, saveDiags := in.saveLocks(locks, entries)
	return changed, append(diags, saveDiags...)
}

func (in *Installer) lockPlatform(ctx context.Context, job providerJob, from sources, entry lockfile.Entry, platform string) (lockfile.Entry, error) {
	title := release(job.name, entry.Version) + " for " + platform
	in.say("Fetching " + title + "...")
	pkg, err := from.find(ctx, job.name, entry.Version, platform)
	if err != nil {
		return entry, err
	}
	scratch, err := os.MkdirTemp("", "berth-lock-*")
	if err != nil {
		return entry, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	_, hashes, err := in.unpack(ctx, pkg, lockfile.Entry{}, scratch)
	if err != nil {
		return entry, err
	}
	in.say(fmt.Sprintf("Retrieved %s (%s)", title, assurance(pkg)))
	return entry.With(hashes.Contents).With(pkg.Siblings...), nil
}
