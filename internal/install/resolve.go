package install

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"
	svchost "github.com/hashicorp/terraform-svchost"

	"berth/internal/base/diag"
	"berth/internal/base/environ"
	"berth/internal/install/fetch"
	"berth/internal/lang/config"
)

// call is a module call's source and version, understood.
type call struct {
	key        string
	constraint string
	// One of these is set.
	listed *tfaddr.Module
	remote fetch.Address
	// anyRegistry tells that a registry address names no host, so either public one will do.
	anyRegistry bool
}

func parseCall(req config.ModuleRequest) (call, hcl.Diagnostics) {
	c := call{key: keyOf(req.Path), constraint: req.Version}
	if listed, err := tfaddr.ParseModuleSource(req.Source); err == nil && (listed.Subdir == "" || filepath.IsLocal(listed.Subdir)) {
		pkg, _ := config.SplitSource(req.Source)
		c.listed, c.anyRegistry = &listed, strings.Count(pkg, "/") == 2
		return c, nil
	}
	var err error
	if c.remote, err = fetch.Parse(req.Source); err != nil {
		return c, diag.Error("Invalid module source address", "The source of %s cannot be used: %s.", req.Path, err)
	}
	if req.Version != "" {
		return c, diag.Error("Invalid registry module source address",
			"Only a registry module has versions. Remove the version argument of %s; a git source names a tag with ?ref=.", req.Path)
	}
	return c, nil
}

// in is a registry address under a public registry's name, unless it has a host of its own.
func (c call) in(registry string) tfaddr.Module {
	listed := *c.listed
	if c.anyRegistry {
		listed.Package.Host = svchost.Hostname(registry)
	}
	return listed
}

func (c call) cameFrom(recorded string) bool {
	if c.listed == nil {
		installed, err := fetch.Parse(recorded)
		return err == nil && installed == c.remote
	}
	installed, err := tfaddr.ParseModuleSource(recorded)
	return err == nil && (installed == c.in(publicRegistries[0]) || installed == c.in(publicRegistries[1]))
}

// allows reports whether a registry module's version will do. A prerelease must be asked for exactly.
func (c call) allows(candidate *version.Version) bool {
	if candidate.Prerelease() != "" {
		exact, err := version.NewVersion(strings.TrimLeft(c.constraint, "= "))
		return err == nil && exact.Equal(candidate)
	}
	constraints, err := version.NewConstraint(c.constraint)
	return c.constraint == "" || err == nil && constraints.Check(candidate)
}

// check tells why what is installed does not serve the call, if it does not.
func (c call) check(env environ.Env, records manifest) hcl.Diagnostics {
	const remedy = `Run "berth init" to install it.`
	installed, ok := records[c.key]
	if info, err := os.Stat(env.Path(filepath.FromSlash(installed.Dir))); !ok || err != nil || !info.IsDir() {
		return diag.Error("Module not installed", "This module is missing. %s", remedy)
	}
	if !c.cameFrom(installed.Source) {
		return diag.Error("Module source has changed", "This module was installed from another source. %s", remedy)
	}
	if have, err := version.NewVersion(installed.Version); c.listed != nil && (err != nil || !c.allows(have)) {
		return diag.Error("Module version requirements have changed", "The installed version, %s, no longer meets them. %s", installed.Version, remedy)
	}
	return nil
}

// Resolve finds a module that is installed already. It is for config.Options.
func (in *Installer) Resolve(req config.ModuleRequest) (dir, version string, diags hcl.Diagnostics) {
	c, diags := parseCall(req)
	if diags != nil {
		return "", "", diags
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.manifest == nil {
		records, err := in.readManifest()
		if err != nil {
			return "", "", diag.Error("Module not installed", `%s. Run "berth init" to install the modules again.`, err)
		}
		in.manifest = records
	}
	installed := in.manifest[c.key]
	return filepath.FromSlash(installed.Dir), installed.Version, c.check(in.opts.Env, in.manifest)
}
