// Package cliconfig reads the CLI configuration that Terraform and OpenTofu read: .tofurc or .terraformrc,
// the *.tfrc files beside the plugins, and the environment variables that override them.
package cliconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"
	svchost "github.com/hashicorp/terraform-svchost"

	"berth/internal/base/diag"
	"berth/internal/base/environ"
	"berth/internal/lang/addr"
)

// Config is all that the CLI configuration says.
type Config struct {
	PluginCache string
	// TrustCache lets a cached plugin be used when the lock file does not vouch for it.
	TrustCache bool
	// Methods is nil without a provider_installation block.
	Methods      []Method
	DevOverrides map[addr.Provider]string
	// Services takes the place of discovery for a host.
	Services map[svchost.Hostname]map[string]string

	Retries         int           // Of a registry request.
	DownloadRetries int           // Of a package, unless its Method says.
	Timeout         time.Duration // Of a registry request.

	env    environ.Env
	tokens map[svchost.Hostname]string
	helper *helper
}

// Load reads the configuration. The result is usable even after errors.
func Load(env environ.Env) (*Config, hcl.Diagnostics) {
	c := &Config{
		DevOverrides: map[addr.Provider]string{}, Services: map[svchost.Hostname]map[string]string{}, tokens: map[svchost.Hostname]string{},
		env: env, Retries: 1, DownloadRetries: 2, Timeout: 10 * time.Second,
	}
	var diags hcl.Diagnostics
	named := cmp.Or(c.env.Get("TF_CLI_CONFIG_FILE"), c.env.Get("TERRAFORM_CONFIG"))
	paths := []string{named}
	if named == "" {
		paths = c.usualFiles()
	}
	for _, path := range paths {
		switch content, err := os.ReadFile(env.Path(path)); {
		case errors.Is(err, fs.ErrNotExist):
			diags = append(diags, diag.Warning("Unable to open CLI configuration file", "There is no file at %q.", path)...)
		case err != nil:
			diags = append(diags, diag.From("Unable to open CLI configuration file", err)...)
		default:
			diags = append(diags, c.decode(path, content)...)
		}
	}
	return c, append(diags, diag.From("Invalid environment variable", c.readEnvironment())...)
}

func (c *Config) readEnvironment() error {
	c.PluginCache = cmp.Or(c.env.Get("TF_PLUGIN_CACHE_DIR"), c.PluginCache)
	if setting := c.env.Get("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE"); setting != "" && setting != "0" {
		c.TrustCache = true
	}
	c.readTokenVariables()
	seconds := int(c.Timeout / time.Second)
	err := errors.Join(
		c.readCount("TF_REGISTRY_DISCOVERY_RETRY", &c.Retries),
		c.readCount("TF_PROVIDER_DOWNLOAD_RETRY", &c.DownloadRetries),
		c.readCount("TF_REGISTRY_CLIENT_TIMEOUT", &seconds),
	)
	c.Timeout = time.Duration(seconds) * time.Second
	if c.env.Get("TF_REATTACH_PROVIDERS") != "" {
		err = errors.Join(err, errors.New("berth does not support TF_REATTACH_PROVIDERS; unset it, and use dev_overrides to run your own build"))
	}
	return err
}

func (c *Config) readCount(name string, into *int) error {
	setting := c.env.Get(name)
	if setting == "" {
		return nil
	}
	count, err := strconv.ParseUint(setting, 10, 16)
	if err != nil {
		return fmt.Errorf("%s must be a whole number, and is %q", name, setting)
	}
	*into = int(count)
	return nil
}

// inHome is empty if there is no home folder.
func (c *Config) inHome(unix, windows string) string {
	home, name := c.env.Get("HOME"), unix
	if runtime.GOOS == "windows" {
		home, name = c.env.Get("APPDATA"), windows
	}
	return under(home, name)
}

func under(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

func (c *Config) existing(paths ...string) (found []string) {
	for _, path := range paths {
		if _, err := os.Stat(c.env.Path(path)); err == nil {
			found = append(found, path)
		}
	}
	return found
}

func (c *Config) usualFiles() []string {
	xdg := c.env.Get("XDG_CONFIG_HOME")
	files := c.existing(c.inHome(".tofurc", "tofu.rc"), c.inHome(".terraformrc", "terraform.rc"), under(xdg, "opentofu/tofurc"))
	files = files[:min(1, len(files))]
	if dirs := c.existing(c.inHome(".terraform.d", "terraform.d"), under(xdg, "opentofu")); dirs != nil {
		for _, pattern := range []string{"*.tfrc", "*.tfrc.json"} {
			names, _ := fs.Glob(os.DirFS(dirs[0]), pattern) // The pattern is valid.
			for _, name := range names {
				files = append(files, filepath.Join(dirs[0], name))
			}
		}
	}
	return files
}

// PluginDirs lists the folders that serve as mirrors when there is no provider_installation block.
func (c *Config) PluginDirs() []string {
	data := cmp.Or(c.env.Get("XDG_DATA_HOME"), under(c.env.Get("HOME"), ".local/share"))
	dirs := []string{
		filepath.Join("terraform.d", "plugins"), c.inHome(".terraform.d/plugins", "terraform.d/plugins"),
		under(c.env.Get("XDG_DATA_HOME"), "opentofu/plugins"),
	}
	switch runtime.GOOS {
	case "windows":
		dirs = append(dirs, under(c.env.Get("APPDATA"), "HashiCorp/Terraform/plugins"))
	case "darwin":
		const support = "Library/Application Support/io.terraform/plugins"
		dirs = append(dirs, under(c.env.Get("HOME"), support), "/"+support)
	default:
		dirs = append(dirs, under(data, "terraform/plugins"))
		for _, shared := range filepath.SplitList(cmp.Or(c.env.Get("XDG_DATA_DIRS"), "/usr/local/share:/usr/share")) {
			dirs = append(dirs, under(shared, "terraform/plugins"))
		}
	}
	return c.existing(dirs...)
}
