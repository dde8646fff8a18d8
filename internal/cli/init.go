package cli

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/addr"
	"berth/internal/aws"
	"berth/internal/builtin"
	"berth/internal/config"
	"berth/internal/diag"
	"berth/internal/install"
	"berth/internal/state"
)

var initCommand = command{
	name: "init", group: mainGroup, synopsis: "Install the modules and plugins that the configuration needs",
	help: "A configuration with only local modules, local state and native types needs no init.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		var options install.ProviderOptions
		a.sandboxFlag(flags)
		a.variables.flags(flags)
		a.inputFlag(flags)
		a.lockFlags(flags)
		change := a.backendFlags(flags)
		get := flags.Bool("get", true, "Do not install modules.")
		flags.BoolVar(&options.Upgrade, "upgrade", false, "Install the newest versions that the constraints allow.")
		listFlag(flags, &options.PluginDirs, "plugin-dir", "Take plugins from this `directory` alone. May be repeated.")
		flags.Func("lockfile", "With `readonly`, fail rather than change .terraform.lock.hcl.", func(mode string) error {
			if options.Readonly = true; mode != "readonly" {
				return fmt.Errorf("the only mode is readonly")
			}
			return nil
		})
		return func([]string) error {
			if options.Upgrade && options.Readonly {
				return diag.Error("Incompatible options", "-upgrade must change the lock file, and -lockfile=readonly forbids that.")
			}
			tree, err := a.installModules(*get, options.Upgrade)
			if err != nil {
				return err
			}
			stored, err := change.setUp(tree)
			if err != nil {
				return err
			}
			return a.installProviders(tree, stored, options)
		}
	},
}

var getCommand = command{
	name: "get", group: otherGroup, synopsis: "Install the modules that the configuration needs",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.variables.flags(flags)
		update := flags.Bool("update", false, "Install the newest versions, even of modules that are there already.")
		return func([]string) error {
			_, err := a.installModules(true, *update)
			return err
		}
	},
}

// installProgress shows each line, and a download's state: in place on a terminal, and now and then in a pipe.
func (a *app) installProgress() func(install.Event) {
	last, inPlace := time.Now(), false
	return func(e install.Event) {
		if inPlace && e.Text != "" {
			a.human.Print("\r\x1b[K")
		}
		text := fmt.Sprintf("  %d MB", e.Done>>20)
		if e.Total > 0 {
			text += fmt.Sprintf(" of %d MB (%d%%)", e.Total>>20, 100*e.Done/e.Total)
		}
		switch {
		case e.Text != "":
			last, inPlace = time.Now(), false
			a.view.Say("- %s", e.Text)
		case a.human.Size != nil && time.Since(last) > 100*time.Millisecond:
			last, inPlace = time.Now(), true
			a.human.Print("\r\x1b[K" + text)
		case time.Since(last) > 5*time.Second:
			last = time.Now()
			a.view.Say("%s", text)
		}
	}
}

func (a *app) installModules(get, upgrade bool) (*config.Tree, error) {
	if err := a.startInstaller(a.installProgress()); err != nil {
		return nil, err
	}
	if !get {
		return a.load(true)
	}
	modules := a.installer.Modules(a.ctx, upgrade)
	tree, diags := a.loadWith(modules.Resolve)
	a.announceDialect(tree)
	if config.IsEmpty(diags) {
		return tree, a.check(diag.AsWarnings(diags))
	}
	return tree, a.check(append(diags, modules.Finish(tree)...))
}

func (a *app) installProviders(tree *config.Tree, stored *state.State, options install.ProviderOptions) error {
	needs, err := a.needs(tree, stored)
	if err != nil {
		return err
	}
	changed, diags := a.installer.Providers(a.ctx, needs, options)
	if err := a.check(diags); err != nil {
		return err
	}
	if changed {
		a.view.Say("\nThe versions are recorded in .terraform.lock.hcl. Keep that file in version control.")
	}
	a.human.Success("\nberth has been successfully initialized!")
	a.view.Say(`Run "berth plan" to see what would change.`)
	return nil
}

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
