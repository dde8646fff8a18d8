package cliconfig

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/v2"
	svchost "github.com/hashicorp/terraform-svchost"

	"berth/internal/base/diag"
	"berth/internal/lang/addr"
)

// decode reads one file, which is in the syntax of HCL 1. Errors carry no source range, so that
// no line with a token in it is ever shown.
func (c *Config) decode(path string, content []byte) (diags hcl.Diagnostics) {
	const invalid = "Invalid CLI configuration"
	defer func() {
		if recover() != nil { // HCL 1 panics on some malformed literals.
			diags = diag.Error(invalid, "%s holds a malformed string or number.", path)
		}
	}()
	file, err := hcl1.ParseBytes(content)
	if at, ok := errors.AsType[*parser.PosError](err); ok {
		return diag.Error(invalid, "%s has a syntax error on line %d, column %d.", path, at.Pos.Line, at.Pos.Column)
	} else if err != nil {
		return diag.Error(invalid, "%s is neither valid HCL nor valid JSON.", path)
	}
	for _, s := range settingsIn(file.Node) {
		if err := c.apply(s); errors.Is(err, errUnsupported) {
			diags = append(diags, diag.Warning("Unsupported CLI setting", "berth does not support %s, in %s.", s.name(), path)...)
		} else if err != nil {
			diags = append(diags, diag.Error(invalid, "In %s, %s is invalid: %s.", path, s.name(), err)...)
		}
	}
	return diags
}

// setting is an argument or block. HCL 1 does not tell labels from nested blocks, and nor does this.
type setting struct {
	keys  []*ast.ObjectKey
	value ast.Node
}

func settingsIn(node ast.Node) (settings []setting) {
	switch node := node.(type) {
	case *ast.ObjectType:
		return settingsIn(node.List)
	case *ast.ListType: // How JSON repeats a block.
		for _, element := range node.List {
			settings = append(settings, settingsIn(element)...)
		}
	case *ast.ObjectList:
		for _, item := range node.Items {
			settings = append(settings, setting{item.Keys, item.Val})
		}
	}
	return settings
}

func (s setting) name() string { return fmt.Sprint(s.keys[0].Token.Value()) }

func (s setting) children() []setting {
	if len(s.keys) > 1 {
		return []setting{{s.keys[1:], s.value}}
	}
	return settingsIn(s.value)
}

func (s setting) into(target any) error {
	if len(s.keys) > 1 || hcl1.DecodeObject(target, s.value) != nil {
		return fmt.Errorf("%s has a value of the wrong type", s.name())
	}
	return nil
}

// arguments decodes the block's arguments into the targets, and refuses any other.
func (s setting) arguments(targets map[string]any) error {
	for _, argument := range s.children() {
		target, ok := targets[argument.name()]
		if !ok {
			return fmt.Errorf("%s has no argument named %q", s.name(), argument.name())
		}
		if err := argument.into(target); err != nil {
			return err
		}
	}
	return nil
}

func (s setting) eachHost(visit func(svchost.Hostname, setting) error) error {
	for _, block := range s.children() {
		host, err := svchost.ForComparison(block.name())
		if err != nil {
			return fmt.Errorf("%q is not a host name", block.name())
		}
		if err := visit(host, block); err != nil {
			return err
		}
	}
	return nil
}

var errUnsupported = errors.New("unsupported")

func (c *Config) apply(s setting) error {
	switch s.name() {
	case "disable_checkpoint", "disable_checkpoint_signature":
		return s.into(new(bool)) // berth never checks for upgrades.
	case "plugin_cache_dir":
		err := s.into(&c.PluginCache)
		c.PluginCache = os.Expand(c.PluginCache, c.env.Get)
		return err
	case "plugin_cache_may_break_dependency_lock_file":
		return s.into(&c.TrustCache)
	case "registry_protocols":
		seconds := int(c.Timeout / time.Second)
		err := s.arguments(map[string]any{"retry_count": &c.Retries, "request_timeout_seconds": &seconds})
		c.Timeout = time.Duration(seconds) * time.Second
		return err
	case "credentials":
		return s.eachHost(c.decodeCredentials)
	case "credentials_helper":
		return c.decodeHelper(s)
	case "host":
		return s.eachHost(c.decodeHost)
	case "provider_installation":
		return c.decodeInstallation(s)
	}
	return errUnsupported
}

func (c *Config) decodeCredentials(host svchost.Hostname, block setting) error {
	for _, argument := range block.children() {
		if argument.name() == "token" { // The rest is the host's own business.
			var token string
			if err := argument.into(&token); err != nil {
				return err
			}
			c.tokens[host] = token
		}
	}
	return nil
}

func (c *Config) decodeHelper(s setting) error {
	for _, block := range s.children() {
		if c.helper != nil {
			return errors.New("there may be only one")
		}
		c.helper = &helper{name: block.name()}
		if err := block.arguments(map[string]any{"args": &c.helper.args}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) decodeHost(host svchost.Hostname, block setting) error {
	services := map[string]string{}
	for _, argument := range block.children() {
		if argument.name() != "services" {
			return fmt.Errorf("a host has no argument named %q", argument.name())
		}
		for _, service := range argument.children() {
			var location string
			if service.into(&location) == nil { // login.v1 is an object, and not for installing.
				services[service.name()] = location
			}
		}
	}
	c.Services[host] = services
	return nil
}

// Method is one way to install providers.
type Method struct {
	Kind     string // direct, filesystem_mirror, network_mirror or oci_mirror.
	Location string
	Retries  int // Of a download; negative if not set.

	include, exclude []string
}

// Serves reports whether the method is for the provider with the given full address.
// A pattern without a host is for both public registries.
func (m Method) Serves(address string) bool {
	parts := strings.Split(address, "/")
	matches := func(pattern string) bool {
		wanted, given := strings.Split(pattern, "/"), parts
		if len(wanted) == 2 && (parts[0] == addr.OpenTofuRegistry || parts[0] == addr.TerraformRegistry) {
			given = parts[1:]
		}
		return slices.EqualFunc(wanted, given, func(want, have string) bool { return want == "*" || strings.EqualFold(want, have) })
	}
	return !slices.ContainsFunc(m.exclude, matches) && (len(m.include) == 0 || slices.ContainsFunc(m.include, matches))
}

func (c *Config) decodeInstallation(s setting) error {
	if c.Methods == nil {
		c.Methods = []Method{}
	}
	for _, block := range s.children() {
		if block.name() == "dev_overrides" {
			if err := c.decodeOverrides(block); err != nil {
				return err
			}
			continue
		}
		method, err := decodeMethod(block)
		if err != nil {
			return err
		}
		c.Methods = append(c.Methods, method)
	}
	return nil
}

func decodeMethod(block setting) (Method, error) {
	m := Method{Kind: block.name(), Retries: -1}
	targets := map[string]any{"include": &m.include, "exclude": &m.exclude, "download_retry_count": &m.Retries}
	location, known := map[string]string{"direct": "", "filesystem_mirror": "path", "network_mirror": "url", "oci_mirror": "repository_template"}[m.Kind]
	if !known {
		return m, fmt.Errorf("there is no installation method named %q", m.Kind)
	}
	if location != "" {
		targets[location] = &m.Location
	}
	if err := block.arguments(targets); err != nil {
		return m, err
	}
	if location != "" && m.Location == "" {
		return m, fmt.Errorf("%s needs %s", m.Kind, location)
	}
	for _, pattern := range slices.Concat(m.include, m.exclude) {
		if slashes := strings.Count(pattern, "/"); slashes != 1 && slashes != 2 {
			return m, fmt.Errorf(`%q is not a pattern such as "hashicorp/*" or "example.com/*/*"`, pattern)
		}
	}
	return m, nil
}

func (c *Config) decodeOverrides(block setting) error {
	for _, override := range block.children() {
		provider, _, err := addr.ParseProvider(override.name())
		var dir string
		if err := errors.Join(err, override.into(&dir)); err != nil {
			return err
		}
		c.DevOverrides[provider] = dir
	}
	return nil
}
