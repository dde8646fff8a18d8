package addr

import (
	"cmp"
	"fmt"
	"strings"

	tfaddr "github.com/hashicorp/terraform-registry-address"
)

// The two public registries. They serve the same providers under different names.
const (
	OpenTofuRegistry  = "registry.opentofu.org"
	TerraformRegistry = "registry.terraform.io"
)

// Provider is a provider's source address. Host is empty for a public registry, so that a
// provider is the same whichever tool wrote the state or lock file; Source puts a name back.
type Provider struct {
	Host      string
	Namespace string
	Type      string
}

// The providers that berth has built in.
var (
	AWS     = Provider{Namespace: "hashicorp", Type: "aws"}
	Builtin = Provider{Host: "terraform.io", Namespace: "builtin", Type: "terraform"}
)

// ImpliedProvider is what a local name means when required_providers does not say.
func ImpliedProvider(localName string) Provider {
	if localName == "terraform" {
		return Builtin
	}
	return Provider{Namespace: "hashicorp", Type: localName}
}

// ParseProvider reads a source address such as "hashicorp/aws". registry is the public
// registry that the text named, if it named one.
func ParseProvider(source string) (provider Provider, registry string, err error) {
	parsed, err := tfaddr.ParseProviderSource(source)
	if err != nil {
		return Provider{}, "", fmt.Errorf("%q is not a provider address such as \"hashicorp/aws\": %w", source, err)
	}
	if !parsed.HasKnownNamespace() || parsed.IsLegacy() {
		return ImpliedProvider(parsed.Type), "", nil
	}
	provider = Provider{parsed.Hostname.ForDisplay(), parsed.Namespace, parsed.Type}
	if provider.Host == OpenTofuRegistry || provider.Host == TerraformRegistry {
		if strings.Count(source, "/") == 2 {
			registry = provider.Host
		}
		provider.Host = ""
	}
	return provider, registry, nil
}

// String is the short form for people, such as "hashicorp/aws".
func (p Provider) String() string {
	if p.Host == "" {
		return p.Namespace + "/" + p.Type
	}
	return p.Source("")
}

// Source is the full form, naming the given public registry, or else OpenTofu's.
func (p Provider) Source(registry string) string {
	return cmp.Or(p.Host, registry, OpenTofuRegistry) + "/" + p.Namespace + "/" + p.Type
}

// Compare orders providers by their short form.
func (p Provider) Compare(other Provider) int { return cmp.Compare(p.String(), other.String()) }

// MarshalText gives the short form.
func (p Provider) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads any source address.
func (p *Provider) UnmarshalText(text []byte) (err error) {
	*p, _, err = ParseProvider(string(text))
	return err
}

// Registries records which public registry's name each provider goes by in a working directory.
type Registries map[Provider]string

// Source is the provider's full address under the name that it goes by.
func (r Registries) Source(p Provider) string { return p.Source(r[p]) }

// ProviderConfig names one instance of a provider block.
type ProviderConfig struct {
	Module   Module // Static: a module that repeats cannot hold a provider block.
	Provider Provider
	Alias    string
	Key      Key // Set when the block has for_each.
}

// String is the form for people, without a public registry's name.
func (c ProviderConfig) String() string { return c.format(c.Provider.String()) }

// Source is the form that state uses.
func (c ProviderConfig) Source(registry string) string { return c.format(c.Provider.Source(registry)) }

func (c ProviderConfig) format(source string) string {
	text := c.Module.prefix() + `provider["` + source + `"]`
	if c.Alias != "" {
		text += "." + c.Alias
	}
	return text + c.Key.String()
}

// ParseProviderConfig reads the form that state uses, or the "provider.aws.alias" of Terraform 0.12.
func ParseProviderConfig(text string) (config ProviderConfig, registry string, err error) {
	traversal, err := parseTraversal(text)
	if err != nil {
		return config, "", err
	}
	invalid := fmt.Errorf(`%q is not a provider configuration such as provider["registry.opentofu.org/hashicorp/aws"]`, text)
	path := cursor(traversal)
	if config.Module, err = path.module(); err != nil || path.name() != "provider" {
		return config, "", invalid
	}
	if name := path.name(); name != "" {
		config.Provider = ImpliedProvider(name)
	} else if source, _ := path.key(); source.Kind() != KindString {
		return config, "", invalid
	} else if config.Provider, registry, err = ParseProvider(source.Name()); err != nil {
		return config, "", err
	}
	config.Alias = path.name()
	if config.Key, err = path.key(); err != nil || len(path) > 0 {
		return config, "", invalid
	}
	return config, registry, nil
}

// MarshalText gives the form for people, which reads back the same.
func (c ProviderConfig) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads any form of the address.
func (c *ProviderConfig) UnmarshalText(text []byte) (err error) {
	*c, _, err = ParseProviderConfig(string(text))
	return err
}
