package cli

import (
	"flag"
	"maps"
	"slices"
	"strings"

	"berth/internal/base/diag"
	"berth/internal/install"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/schema"
	"berth/internal/project"
)

// providersCommand is a command about the providers of the configuration and its state.
func providersCommand(c command, setup func(*app, *flag.FlagSet) func(*project.Requirements, []string) error) command {
	c.group, c.setup = otherGroup, func(a *app, flags *flag.FlagSet) func([]string) error {
		a.stateFlags(flags)
		run := setup(a, flags)
		return func(args []string) error {
			required, err := a.project.Requirements(a.ctx)
			if err != nil {
				return err
			}
			return run(required, args)
		}
	}
	return c
}

var providersCommands = []command{
	providersCommand(command{name: "providers", synopsis: "Show which providers each module needs"},
		func(a *app, _ *flag.FlagSet) func(*project.Requirements, []string) error {
			return func(required *project.Requirements, _ []string) error {
				a.view.Say("\nProviders required by configuration:\n.\n%s", requirementTree(required.Tree, required.State.Registries, ""))
				if providers := required.State.Providers(); len(providers) > 0 {
					a.view.Say("Providers required by state:\n")
					for _, at := range providers {
						a.view.Say("    provider[%s]\n", required.State.Registries.Source(at))
					}
				}
				return nil
			}
		}),
	providersCommand(command{name: "providers schema", resultOnly: true, synopsis: "Write the providers' schemas as JSON"},
		func(a *app, flags *flag.FlagSet) func(*project.Requirements, []string) error {
			asJSON := flags.Bool("json", false, "Write JSON, the only format.")
			return func(required *project.Requirements, _ []string) error {
				if !*asJSON {
					return diag.Error("The -json option is required", `Run "berth providers schema -json".`)
				}
				return a.printSchemas(required)
			}
		}),
	providersCommand(command{name: "providers lock", args: "[PROVIDER...]", synopsis: "Record plugins' checksums for other platforms"},
		func(a *app, flags *flag.FlagSet) func(*project.Requirements, []string) error {
			var options install.LockOptions
			listFlag(flags, &options.Platforms, "platform", "Lock for this `os_arch`, such as linux_arm64. May be repeated.")
			flags.StringVar(&options.FSMirror, "fs-mirror", "", "Take packages from this `directory` instead of their registries.")
			flags.StringVar(&options.NetMirror, "net-mirror", "", "Take packages from the mirror at this `url` instead of their registries.")
			return func(required *project.Requirements, names []string) error {
				changed, err := required.Lock(names, options)
				if changed {
					return a.succeed(err, "Success! berth has updated the lock file.")
				}
				return a.succeed(err, "Success! The lock file needed no changes.")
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

func (a *app) printSchemas(required *project.Requirements) error {
	schemas, err := required.Schemas()
	if err != nil {
		return err
	}
	all := map[string]providerSchema{}
	for source, one := range schemas {
		all[source] = providerSchema{schema.Resource{Block: one.Config}, one.Types[addr.Managed], one.Types[addr.Data], one.Types[addr.Ephemeral]}
	}
	return printJSON(struct {
		Version string                    `json:"format_version"`
		Schemas map[string]providerSchema `json:"provider_schemas,omitempty"`
	}{"1.0", all}, false)
}
