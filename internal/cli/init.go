package cli

import (
	"errors"
	"flag"
	"fmt"
	"time"

	"berth/internal/base/diag"
	"berth/internal/install"
	"berth/internal/lang/config"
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
		a.diagnosticFlags(flags)
		a.streamFlag(flags)
		change := a.backendFlags(flags)
		get := flags.Bool("get", true, "Do not install modules.")
		flags.BoolVar(&options.Upgrade, "upgrade", false, "Install the newest versions that the constraints allow.")
		listFlag(flags, &options.PluginDirs, "plugin-dir", "Take plugins from this `directory` alone. May be repeated.")
		flags.Func("lockfile", "With `readonly`, fail rather than change .terraform.lock.hcl.", func(mode string) error {
			if mode != "readonly" {
				return errors.New("the only mode is readonly")
			}
			options.Readonly = true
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
		a.streamFlag(flags)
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
			a.human.Aside("\r\x1b[K")
		}
		text := fmt.Sprintf("  %d MB", e.Done>>20)
		if e.Total > 0 {
			text += fmt.Sprintf(" of %d MB (%d%%)", e.Total>>20, 100*e.Done/e.Total)
		}
		switch {
		case e.Text != "":
			last, inPlace = time.Now(), false
			a.view.Say("- %s", e.Text)
		case a.human.Size != nil && !a.stream && time.Since(last) > 100*time.Millisecond:
			last, inPlace = time.Now(), true
			a.human.Aside("\r\x1b[K" + text)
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
	const success = "berth has been successfully initialized!"
	if a.stream {
		a.view.Say(success)
		return nil
	}
	a.human.Success("\n" + success)
	a.view.Say(`Run "berth plan" to see what would change.`)
	return nil
}
