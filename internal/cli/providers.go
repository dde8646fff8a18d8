package cli

import (
	"flag"
	"maps"
	"slices"
	"strings"

	"berth/internal/base/diag"
	"berth/internal/engine/broker"
	"berth/internal/install"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/schema"
	"berth/internal/state"
)

// providersCommand is a command about the providers of the configuration and its state.
func providersCommand(c command, setup func(*app, *flag.FlagSet) func(*config.Tree, *state.State, []string) error) command {
	c.group, c.setup = otherGroup, func(a *app, flags *flag.FlagSet) func([]string) error {
		a.stateFlags(flags)
		run := setup(a, flags)
		return func(args []string) error {
			if err := a.startInstaller(a.installProgress()); err != nil {
				return err
			}
			tree, err := a.load(true)
			if err != nil {
				return err
			}
			session, err := a.open(tree, "")
			if err != nil {
				return err
			}
			stored := session.Latest().Clone()
			a.nameRegistries(tree, stored.Registries)
			return run(tree, stored, args)
		}
	}
	return c
}

var providersCommands = []command{
	providersCommand(command{name: "providers", synopsis: "Show which providers each module needs"},
		func(a *app, _ *flag.FlagSet) func(*config.Tree, *state.State, []string) error {
			return func(tree *config.Tree, stored *state.State, _ []string) error {
				a.view.Say("\nProviders required by configuration:\n.\n%s", requirementTree(tree, stored.Registries, ""))
				if providers := stored.Providers(); len(providers) > 0 {
					a.view.Say("Providers required by state:\n")
					for _, at := range providers {
						a.view.Say("    provider[%s]\n", stored.Registries.Source(at))
					}
				}
				return nil
			}
		}),
	providersCommand(command{name: "providers schema", resultOnly: true, synopsis: "Write the providers' schemas as JSON"},
		func(a *app, flags *flag.FlagSet) func(*config.Tree, *state.State, []string) error {
			asJSON := flags.Bool("json", false, "Write JSON, the only format.")
			return func(tree *config.Tree, stored *state.State, _ []string) error {
				if !*asJSON {
					return diag.Error("The -json option is required", `Run "berth providers schema -json".`)
				}
				return a.printSchemas(tree, stored)
			}
		}),
	providersCommand(command{name: "providers lock", args: "[PROVIDER...]", synopsis: "Record plugins' checksums for other platforms"},
		func(a *app, flags *flag.FlagSet) func(*config.Tree, *state.State, []string) error {
			var options install.LockOptions
			listFlag(flags, &options.Platforms, "platform", "Lock for this `os_arch`, such as linux_arm64. May be repeated.")
			flags.StringVar(&options.FSMirror, "fs-mirror", "", "Take packages from this `directory` instead of their registries.")
			flags.StringVar(&options.NetMirror, "net-mirror", "", "Take packages from the mirror at this `url` instead of their registries.")
			return func(tree *config.Tree, stored *state.State, names []string) error {
				return a.lockProviders(tree, stored, names, options)
			}
		}),
}

func requirementTree(tree *config.Tree, registries addr.Registries, indent string) string {
	var text strings.Builder
	own, children := tree.OwnRequirements(), slices.Sorted(maps.Keys(tree.Children))
	left := len(own) + len(children)
	branch := func(label string) (below string) {
		fork, below := "├── ", "│   "
		left--
		if left == 0 {
			fork, below = "└── ", "    "
		}
		text.WriteString(indent + fork + strings.TrimSpace(label) + "\n")
		return indent + below
	}
	for _, required := range own {
		branch("provider[" + registries.Source(required.Provider) + "] " + strings.Join(required.Constraints, ", "))
	}
	for _, name := range children {
		below := branch("module." + name)
		text.WriteString(requirementTree(tree.Children[name], registries, below))
	}
	return text.String()
}

type providerSchema struct {
	Provider  schema.Resource             `json:"provider"`
	Resources map[string]*schema.Resource `json:"resource_schemas,omitempty"`
	Data      map[string]*schema.Resource `json:"data_source_schemas,omitempty"`
	Ephemeral map[string]*schema.Resource `json:"ephemeral_resource_schemas,omitempty"`
}

func (a *app) printSchemas(tree *config.Tree, stored *state.State) error {
	needs, err := a.needs(tree, stored)
	if err != nil {
		return err
	}
	all := map[string]providerSchema{}
	for _, need := range needs {
		var one providerSchema
		if one.Provider.Block, err = a.broker.ProviderSchema(need.Provider); err != nil {
			return failure("Provider is not available", err)
		}
		for mode, into := range map[addr.Mode]*map[string]*schema.Resource{addr.Managed: &one.Resources, addr.Data: &one.Data, addr.Ephemeral: &one.Ephemeral} {
			names, err := a.broker.Provider(need.Provider).Types(a.ctx, mode)
			if err != nil {
				return failure("Provider is not available", err)
			}
			*into = map[string]*schema.Resource{}
			for _, name := range names {
				shape, diags := a.broker.Schema(broker.Type{Provider: need.Provider, Mode: mode, Name: name})
				(*into)[name] = shape
				if diags.HasErrors() {
					return diags
				}
			}
		}
		all[stored.Registries.Source(need.Provider)] = one
	}
	return printJSON(struct {
		Version string                    `json:"format_version"`
		Schemas map[string]providerSchema `json:"provider_schemas,omitempty"`
	}{"1.0", all}, false)
}

func (a *app) lockProviders(tree *config.Tree, stored *state.State, names []string, options install.LockOptions) error {
	all, err := a.needs(tree, stored)
	if err != nil {
		return err
	}
	var needs []install.Need
	for _, name := range names {
		at, _, err := addr.ParseProvider(name)
		position := slices.IndexFunc(all, func(need install.Need) bool { return need.Provider == at })
		if err != nil || position < 0 {
			return diag.Error("Invalid provider argument", "The configuration does not need a provider %q.", name)
		}
		needs = append(needs, all[position])
	}
	if len(names) == 0 {
		needs = all
	}
	for i := range needs { // The peers need the AWS plugin's checksums even where berth does not.
		if needs[i].Provider == addr.AWS {
			needs[i].Demand = install.Required
		}
	}
	changed, diags := a.installer.Lock(a.ctx, needs, options)
	if err := a.check(diags); err != nil {
		return err
	}
	if changed {
		a.human.Success("Success! berth has updated the lock file.")
	} else {
		a.human.Success("Success! The lock file needed no changes.")
	}
	return nil
}
