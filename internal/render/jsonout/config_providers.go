package jsonout

import (
	"slices"

	"berth/internal/lang/config"
)

// providerKey names the provider block that a module's name for it leads to, and lists that block.
func (c *configuration) providerKey(tree *config.Tree, name config.ProviderName) string {
	block := tree.Module.Providers[name]
	if tree.Parent != nil {
		if passed, ok := tree.Call.Providers[name]; ok {
			return c.providerKey(tree.Parent, passed.Name)
		} else if block == nil && (name.Alias != "" || inherits(tree, name)) {
			return c.providerKey(tree.Parent, name)
		}
	}
	key := name.String()
	if tree.Parent != nil {
		key = tree.Path.String() + ":" + key
	}
	source := c.registries.Source(tree.Module.ProviderFor(name.Local))
	listed := providerConfig{Name: name.Local, FullName: source, Alias: name.Alias, ModuleAddress: tree.Path.String()}
	if required := tree.Module.RequiredProviders[name.Local]; required != nil {
		listed.VersionConstraint = required.Version
	}
	if block != nil {
		listed.Expressions = expressionsOf(block.Body, nil)
	}
	c.ProviderConfig[key] = listed
	return key
}

// providersNamed lists the providers that a module configures, requires, uses or imports with. A name may repeat.
func providersNamed(m *config.Module) []config.ProviderName {
	var names []config.ProviderName
	for name := range m.Providers {
		names = append(names, name, config.ProviderName{Local: name.Local})
	}
	for local := range m.RequiredProviders {
		names = append(names, config.ProviderName{Local: local})
	}
	for _, block := range m.Resources {
		names = append(names, config.ProviderName{Local: block.Provider.Name.Local})
	}
	for _, block := range m.Imports {
		if block.Provider == nil {
			names = append(names, config.ProviderName{Local: config.ImpliedProviderName(block.To.Block.Type)})
		}
	}
	return names
}

// inherits reports whether a module that calls this one, however far up, has the provider.
func inherits(tree *config.Tree, name config.ProviderName) bool {
	if tree.Parent == nil {
		return false
	}
	_, passed := tree.Call.Providers[name]
	return passed || slices.Contains(providersNamed(tree.Parent.Module), name) || inherits(tree.Parent, name)
}
