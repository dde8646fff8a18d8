package cli

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/aws"
	"berth/internal/install"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/provider/builtin"
	"berth/internal/state"
)

// needs lists the providers of a configuration and a state, with how much each one's plugin is needed.
func (a *app) needs(tree *config.Tree, stored *state.State) ([]install.Need, error) {
	if err := a.startBroker(tree, true); err != nil {
		return nil, err
	}
	requirements := tree.Requirements()
	for _, at := range stored.Providers() {
		if !slices.ContainsFunc(requirements, func(r config.Requirement) bool { return r.Provider == at }) {
			requirements = append(requirements, config.Requirement{Provider: at})
		}
	}
	var needs []install.Need
	for _, required := range requirements {
		need := install.Need{Requirement: required, Known: stored.Registries[required.Provider]}
		if native, isAWS := a.broker.Provider(required.Provider).(*aws.Provider); isAWS {
			need.Demand = a.awsDemand(native, tree, stored)
		} else if required.Provider == builtin.TemplateAddress {
			need.Demand = install.Unused
		}
		needs = append(needs, need)
	}
	return needs, nil
}

// awsDemand tells whether anything could be handed to the official plugin. Whether it will be can
// depend on variables, so failing to install it is never an error here.
func (a *app) awsDemand(native *aws.Provider, root *config.Tree, stored *state.State) install.Demand {
	for at, object := range stored.Objects {
		if _, isNative := native.PluginArguments(at.Mode, at.Type); object.Provider.Provider == addr.AWS && at.Mode == addr.Managed && !isNative {
			return install.Possible
		}
	}
	for tree := range root.All() {
		for _, block := range tree.Module.Resources {
			if tree.Module.ProviderFor(block.Provider.Name.Local) != addr.AWS {
				continue
			}
			paths, isNative := native.PluginArguments(block.Addr.Mode, block.Addr.Type)
			if !isNative || slices.ContainsFunc(paths, func(path string) bool { return mentions(block.Body, strings.Split(path, ".")) }) {
				return install.Possible
			}
		}
	}
	for _, source := range a.sources() {
		if strings.Contains(string(source), "provider::aws::") {
			return install.Possible
		}
	}
	return install.Unused
}

// mentions reports whether a body may set the argument at a path.
func mentions(body hcl.Body, path []string) bool {
	if !slices.ContainsFunc(config.Leaves(body), func(leaf config.Leaf) bool { return leaf.Argument == path[0] }) {
		return false
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: path[0]}, {Type: "dynamic", LabelNames: []string{"type"}}}})
	return len(path) == 1 || len(content.Blocks) == 0 || slices.ContainsFunc(content.Blocks, func(block *hcl.Block) bool {
		return block.Type == "dynamic" && block.Labels[0] == path[0] || block.Type == path[0] && mentions(block.Body, path[1:])
	})
}
