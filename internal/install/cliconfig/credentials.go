package cliconfig

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	svchost "github.com/hashicorp/terraform-svchost"
)

// Token is the bearer token for a host, or empty: from TF_TOKEN_*, a credentials block or the helper.
func (c *Config) Token(ctx context.Context, host svchost.Hostname) (string, error) {
	if token, ok := c.tokens[host]; ok || c.helper == nil {
		return token, nil
	}
	return c.askHelper(ctx, host)
}

// A variable's name spells a dot as one underscore and a hyphen as two.
func (c *Config) readTokenVariables() {
	for spelled, token := range c.env.WithPrefix("TF_TOKEN_") {
		written := strings.NewReplacer("__", "-", "_", ".").Replace(spelled)
		if host, err := svchost.ForComparison(svchost.ForDisplay(written)); err == nil {
			c.tokens[host] = token
		}
	}
}

// helper is a program that knows tokens.
type helper struct {
	name string
	args []string
}

func (c *Config) askHelper(ctx context.Context, host svchost.Hostname) (string, error) {
	program := "terraform-credentials-" + c.helper.name
	executable := c.findHelper(program)
	if executable == "" {
		return "", fmt.Errorf("the credentials helper %s is not in ~/.terraform.d/plugins", program)
	}
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, executable, slices.Concat(c.helper.args, []string{"get", string(host)})...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.env.Dir, c.env.Vars, &complaint
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed: %w: %s", program, err, strings.TrimSpace(complaint.String()))
	}
	var answer struct{ Token string }
	if json.Unmarshal(output, &answer) != nil {
		return "", fmt.Errorf("%s did not answer with a JSON object", program)
	}
	return answer.Token, nil
}

// findHelper looks in the user's own folders only, never in the working directory.
func (c *Config) findHelper(program string) string {
	for _, plugins := range c.existing(c.inHome(".terraform.d/plugins", "terraform.d/plugins"), under(c.env.Get("XDG_DATA_HOME"), "opentofu/plugins")) {
		for _, dir := range []string{plugins, filepath.Join(plugins, runtime.GOOS+"_"+runtime.GOARCH)} {
			entries, _ := os.ReadDir(dir) // A missing folder holds none.
			for _, entry := range slices.Backward(entries) {
				if name, _, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ".exe"), "_v"); name == program {
					return filepath.Join(dir, entry.Name())
				}
			}
		}
	}
	return ""
}
