package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/aws"
	"berth/internal/aws/session"
	"berth/internal/engine/broker"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/install"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/eval"
	"berth/internal/lang/funcs"
	"berth/internal/lang/mark"
	"berth/internal/provider"
	"berth/internal/provider/builtin"
	"berth/internal/provider/plugin"
	"berth/internal/provider/standin"
)

// pluginCalls is the peers' default parallelism, which plugins have been written for.
const pluginCalls = 10

func dataDir() string { return cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform") }

func (a *app) cacheDir() string {
	if a.sandbox {
		return filepath.Join(sandboxDir, "cache")
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "berth")
	}
	return filepath.Join(dataDir(), "berth")
}

func (a *app) startInstaller(progress func(install.Event)) error {
	if a.installer != nil {
		return nil
	}
	var diags hcl.Diagnostics
	a.installer, diags = install.New(install.Options{DataDir: dataDir(), CacheDir: a.cacheDir(), Progress: progress, Notify: a.notices})
	return a.check(diags)
}

// loadWith reads the configuration, with resolve finding the modules that are not local.
func (a *app) loadWith(resolve func(config.ModuleRequest) (string, string, hcl.Diagnostics)) (*config.Tree, hcl.Diagnostics) {
	schemas, done := a.schemaSource()
	defer done()
	return a.loader.Load(".", config.Options{
		Resolve: resolve, Variable: a.variables.early, Functions: funcs.Table(funcs.Env{Pure: true}), Workspace: a.workspace(),
		Dialect: a.dialects.chosen, OldState: a.hasOldState, Schema: schemas,
	})
}

// load reads the configuration. With mayBeEmpty, a directory with no files is an empty one.
func (a *app) load(mayBeEmpty bool) (*config.Tree, error) {
	if err := a.startInstaller(nil); err != nil {
		return nil, err
	}
	tree, diags := a.loadWith(a.installer.Resolve)
	a.announceDialect(tree)
	if mayBeEmpty && config.IsEmpty(diags) {
		return tree, nil
	}
	if diags.HasErrors() { // A variables file that cannot be read may be the cause.
		diags = slices.Concat(a.variables.diags, diags)
	}
	return tree, a.check(a.holdBack(tree, diags))
}

// startBroker makes the providers available. offline is for commands that need only their schemas.
func (a *app) startBroker(tree *config.Tree, offline bool) error {
	if a.broker != nil {
		return nil
	}
	if err := a.startInstaller(nil); err != nil {
		return err
	}
	options := session.Options{Version: Version, Log: a.log, Notify: a.notices}
	if a.sandbox && !offline {
		var err error
		if a.sandboxURL, err = a.startSandbox(); err != nil {
			return err
		}
		options.Sandbox, options.LocateFile = a.sandboxURL, sandboxFiles.Locate
	}
	requirements := tree.Requirements()
	a.broker = broker.New(context.WithoutCancel(a.ctx), a.secrets, broker.Options{Parallelism: a.parallelism, Stop: a.stop, New: func(at addr.Provider) provider.Provider {
		required := config.Requirement{Provider: at}
		if i := slices.IndexFunc(requirements, func(r config.Requirement) bool { return r.Provider == at }); i >= 0 {
			required = requirements[i]
		}
		return a.newProvider(required, options)
	}})
	a.onClose(a.broker.Close)
	return nil
}

func (a *app) newProvider(required config.Requirement, options session.Options) provider.Provider {
	switch required.Provider {
	case addr.Builtin:
		return builtin.New(builtin.Options{ReadState: a.readRemoteState})
	case builtin.TemplateAddress:
		return builtin.Template()
	}
	environment := os.Environ()
	if options.Sandbox != "" {
		environment = sandboxEnv(environment, options.Sandbox)
	}
	external := plugin.New(plugin.Options{
		Provider: required.Provider, Env: environment, CacheDir: a.cacheDir(), Parallelism: cmp.Or(a.parallelism, pluginCalls), Log: a.log,
		Locate: func() (string, string, error) { return a.installer.Locate(required) },
	})
	switch {
	case required.Provider == addr.AWS:
		return aws.New(external, options)
	case !a.sandbox || !standin.Needed(required.Provider):
		return external
	}
	stand := standin.New(required.Provider, external, sandboxFiles)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stoodIn = append(a.stoodIn, stand)
	return stand
}

// inputs prepares a configuration to be evaluated, with functions as a plan made at that time has them.
func (a *app) inputs(tree *config.Tree, planTime time.Time) (planner.Inputs, error) {
	program, diags := eval.Compile(tree)
	if err := a.check(diags); err != nil {
		return planner.Inputs{}, err
	}
	values, diags := a.variables.all(tree.Module)
	functions := funcs.Table(funcs.Env{Pure: true, PlanTime: planTime, Seen: &a.seen})
	return planner.Inputs{Program: program, Variables: values, Cwd: a.cwd, Functions: functions}, a.check(diags)
}

// document lets a provider's facts say what an attribute that holds JSON means.
func (a *app) document(c *plan.Change, attribute, text string) (string, bool) {
	if a.broker != nil {
		if meaning := planner.FactsOf(a.broker, c.Provider.Provider).Types[planner.FactType(c.Addr.Resource)].Document; meaning != nil {
			return meaning(mark.Strip(c.Before), attribute, text)
		}
	}
	return "", false
}

// pluginVersions gives the version of each plugin that the lock file selects.
func (a *app) pluginVersions() map[addr.Provider]string {
	versions := map[addr.Provider]string{}
	locked, _ := a.installer.Locked() // A damaged lock file is reported when a plugin is needed.
	for at, selection := range locked {
		versions[at] = selection.Version
	}
	return versions
}

// nameRegistries gives each provider that a state does not name yet the registry that the lock file or configuration uses.
func (a *app) nameRegistries(tree *config.Tree, registries addr.Registries) {
	locked, _ := a.installer.Locked() // As above.
	usual := ""
	for at, registry := range registries {
		usual = cmp.Or(usual, locked[at].Registry, registry)
	}
	for _, selection := range locked {
		usual = cmp.Or(usual, selection.Registry)
	}
	for _, required := range tree.Requirements() {
		if name := cmp.Or(registries[required.Provider], required.Registry, locked[required.Provider].Registry, usual); name != "" {
			registries[required.Provider] = name
		}
	}
}
