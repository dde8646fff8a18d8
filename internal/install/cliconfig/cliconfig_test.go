//go:build unix

package cliconfig_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	svchost "github.com/hashicorp/terraform-svchost"

	"berth/internal/base/environ"
	"berth/internal/install/cliconfig"
)

func loadFrom(t *testing.T, files map[string]string) (*cliconfig.Config, hcl.Diagnostics) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG", "TF_PLUGIN_CACHE_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(name, "")
	}
	for name, content := range files {
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o700) != nil {
			t.Fatal("cannot write ", path)
		}
	}
	return cliconfig.Load(environ.Process())
}

func TestSettingsAndTokensComeFromEveryPlace(t *testing.T) {
	t.Setenv("TF_TOKEN_my__host_example", "variable")
	c, diags := loadFrom(t, map[string]string{
		".terraformrc": "overruled by .tofurc",
		".tofurc": `
			plugin_cache_dir = "$HOME/cache"
			registry_protocols { request_timeout_seconds = 3 }
			credentials "my-host.example" { token = "overruled" }
			credentials "Block.Example" { token = "block" }
			credentials_helper "echo" { args = ["flag"] }`,
		".terraform.d/credentials.tfrc.json":                   `{"credentials": {"login.example": {"token": "login"}}}`,
		".terraform.d/methods.tfrc.json":                       `{"provider_installation": {"filesystem_mirror": {"path": "m", "include": ["a/*"]}, "direct": {}}}`,
		".terraform.d/plugins/terraform-credentials-echo_v1.0": "#!/bin/sh\necho \"{\\\"token\\\": \\\"$*\\\"}\"\n",
	})
	if diags != nil || c.PluginCache != os.Getenv("HOME")+"/cache" || c.Timeout != 3*time.Second {
		t.Errorf("got %+v, %v", c, diags)
	}
	if len(c.Methods) != 2 || c.Methods[0].Location != "m" || c.Methods[1].Kind != "direct" {
		t.Fatalf("got the methods %+v", c.Methods)
	}
	for address, want := range map[string]bool{"registry.terraform.io/a/b": true, "registry.opentofu.org/b/a": false, "example.com/a/b": false} {
		if c.Methods[0].Serves(address) != want {
			t.Errorf("serves %s: want %t", address, want)
		}
	}
	for host, want := range map[svchost.Hostname]string{
		"my-host.example": "variable", "block.example": "block", "login.example": "login", "other.example": "flag get other.example",
	} {
		if got, err := c.Token(t.Context(), host); got != want || err != nil {
			t.Errorf("%s: got %q (%v), want %q", host, got, err, want)
		}
	}
}

func TestFaultsAreNamedWithoutShowingTokens(t *testing.T) {
	for content, want := range map[string]string{
		"credentials \"a.example\" {\ntoken = hush\n}":          "line 2",
		`credentials "a.example" { token = ["hush"] }`:          "token has a value of the wrong type",
		`credentials "a b" { token = "hush" }`:                  "not a host name",
		`provider_installation { ftp {} }`:                      `no installation method named "ftp"`,
		`provider_installation { network_mirror {} }`:           "needs url",
		`provider_installation { direct { includes = [] } }`:    `no argument named "includes"`,
		`provider_installation { direct { include = ["a"] } }`:  "not a pattern",
		`oci_credentials "a.example" { access_token = "hush" }`: "does not support oci_credentials",
	} {
		if _, diags := loadFrom(t, map[string]string{".terraformrc": content}); !strings.Contains(diags.Error(), want) || strings.Contains(diags.Error(), "hush") {
			t.Errorf("%s: got %v, want %q", content, diags, want)
		}
	}
}
