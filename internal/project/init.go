package project

import (
	"context"

	"berth/internal/base/diag"
	"berth/internal/install"
	"berth/internal/lang/config"
)

// InitOptions says what to install and set up.
type InitOptions struct {
	install.ProviderOptions
	// SkipModules uses the modules as they are installed.
	SkipModules bool
	Backend     BackendChange
}

// Init installs modules, sets up the backend and installs plugins. It reports whether the lock file has changed.
func (p *Project) Init(ctx context.Context, options InitOptions) (lockChanged bool, err error) {
	if options.SkipModules {
		_, err = p.load(ctx, true)
	} else {
		err = p.InstallModules(ctx, options.Upgrade)
	}
	if err != nil {
		return false, err
	}
	r := p.current.Load()
	stored, err := r.setUpBackend(options.Backend)
	if err != nil {
		return false, err
	}
	lockChanged, diags := r.installer.Providers(ctx, r.needs(stored), options.ProviderOptions)
	return lockChanged, r.check(diags)
}

// InstallModules installs the modules that are not local. With upgrade, it fetches the newest versions again.
func (p *Project) InstallModules(ctx context.Context, upgrade bool) error {
	r, err := p.begin(ctx)
	if err != nil {
		return err
	}
	modules := r.installer.Modules(ctx, upgrade)
	tree, diags := r.loadWith(modules.Resolve)
	r.announceDialect(tree)
	if config.IsEmpty(diags) {
		return r.check(diag.AsWarnings(diags))
	}
	return r.check(append(diags, modules.Finish(tree)...))
}
