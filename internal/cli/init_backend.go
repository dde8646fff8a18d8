package cli

import (
	"errors"
	"flag"
	"fmt"
	"slices"

	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/backend/setup"
	"berth/internal/base/diag"
	"berth/internal/lang/config"
	"berth/internal/state"
)

// backendChange holds init's flags for the backend.
type backendChange struct {
	*app
	use, reconfigure, migrate, force bool
	settings                         []string
}

func (a *app) backendFlags(flags *flag.FlagSet) *backendChange {
	c := &backendChange{app: a}
	flags.BoolVar(&c.use, "backend", true, "Leave the backend and its state alone.")
	listFlag(flags, &c.settings, "backend-config", "Complete the backend block with a `setting`: name=value, or a file of them. May be repeated.")
	flags.BoolVar(&c.reconfigure, "reconfigure", false, "Use a changed backend as it is, and move no state.")
	flags.BoolVar(&c.migrate, "migrate-state", false, "Copy the state from the old backend to the new.")
	flags.BoolVar(&c.force, "force-copy", false, "As -migrate-state, without asking.")
	return c
}

// setUp records the backend, moving state to it if need be, and gives the selected workspace's state.
func (c *backendChange) setUp(tree *config.Tree) (*state.State, error) {
	// Drivers pass these to every init, so they only warn.
	if c.reconfigure && c.force {
		c.view.Diagnostics(diag.Warning("-force-copy has no effect", "With -reconfigure, no state is copied."))
		c.force = false
	}
	if !c.use && len(c.settings) > 0 {
		c.view.Diagnostics(diag.Warning("-backend-config has no effect", "With -backend=false, no backend is set up."))
		c.settings = nil
	}
	switch moving := c.migrate || c.force; {
	case c.reconfigure && c.migrate:
		return nil, diag.Error("Incompatible options", "-migrate-state moves the state and -reconfigure does not. Choose one.")
	case !c.use && c.migrate:
		return nil, diag.Error("Incompatible options", "-backend=false leaves the backend alone, so no state can be moved.")
	case c.sandbox && (moving || c.reconfigure || len(c.settings) > 0):
		return nil, diag.Error("Incompatible options", "With -sandbox the backend goes unused, so it cannot be set up.")
	case !c.use:
		return state.New(), nil
	case !c.sandbox:
		if err := c.switchBackend(tree); err != nil {
			return nil, err
		}
	}
	session, err := c.open(tree, "")
	if err != nil {
		return nil, err
	}
	return session.Latest(), nil
}

func (c *backendChange) switchBackend(tree *config.Tree) error {
	declared, diags := setup.Declared(tree)
	if diags.HasErrors() {
		return diags
	}
	recorded, err := setup.Recorded(dataDir(), declared)
	if err != nil && !c.reconfigure {
		return failure("Cannot tell which backend is in use", err)
	}
	chosen := declared
	switch {
	case len(c.settings) > 0 && tree.Module.Backend == nil:
		return diag.Error("Missing backend configuration", `-backend-config needs a backend block, such as terraform { backend "s3" {} }.`)
	case len(c.settings) > 0:
		if chosen, diags = declared.With(c.loader, c.settings); diags.HasErrors() {
			return diags
		}
	case !c.reconfigure:
		chosen = declared.Keeping(recorded)
	}
	previous := setup.Choice{Kind: setup.Local}
	if recorded != nil {
		previous = *recorded
	}
	if !chosen.Same(previous) {
		if recorded != nil && !c.reconfigure && !c.migrate && !c.force {
			return errBackendChanged()
		}
		if err := c.connect(previous, chosen); err != nil {
			return failure("Cannot set up the "+chosen.Kind+" backend", err)
		}
		c.view.Say("Successfully configured the backend %q!", chosen.Kind)
	}
	return failure("Cannot record the backend", chosen.Record(dataDir(), tree.Module.Backend != nil))
}

func (c *backendChange) connect(previous, chosen setup.Choice) error {
	to, err := chosen.Open(c.ctx, c.backendOptions())
	if err != nil {
		return err
	}
	if _, err := to.Workspaces(c.ctx); err != nil || c.reconfigure {
		return err
	}
	from, err := previous.Open(c.ctx, c.backendOptions())
	if err != nil {
		return err
	}
	names, err := from.Workspaces(c.ctx)
	for _, name := range names {
		if err == nil {
			err = c.moveWorkspace(from, to, name)
		}
	}
	return err
}

// hasStates reports whether any workspace records anything, or cannot be read.
func (a *app) hasStates(where backend.Backend) bool {
	names, err := where.Workspaces(a.ctx)
	return err != nil || slices.ContainsFunc(names, func(name string) bool {
		store, err := where.Store(name)
		if err != nil {
			return true
		}
		stored, err := backend.Peek(a.ctx, store)
		return err != nil || !stored.Empty()
	})
}

// sameStore reports whether a store is the session's own under another spelling, or reached in another way.
func (c *backendChange) sameStore(source *backend.Session, store backend.Store) bool {
	if file, isLocal := store.(*local.File); isLocal {
		return sameFile(file.Path, source.Store.String())
	}
	there, err := backend.Peek(c.ctx, store) // One name may be on two servers.
	return err == nil && store.String() == source.Store.String() && state.Same(there, source.State)
}

func (c *backendChange) moveWorkspace(from, to backend.Backend, name string) error {
	source, err := workspaces{app: c.app, Backend: from}.session(name, "migration source state")
	if err != nil {
		return err
	}
	if source.State.Empty() && source.Leftover == nil {
		return source.Close(c.ctx)
	}
	store, err := to.Store(name)
	if err != nil {
		return err
	} else if c.sameStore(source, store) { // Only the way to reach it has changed.
		return source.Close(c.ctx)
	}
	destination, err := c.openStore(store, "migration destination state")
	if err != nil {
		return err
	}
	if c.force || state.Same(source.State, destination.State) && destination.Leftover == nil {
		err = nil
	} else if detail := fmt.Sprintf("The state at %s will be copied to %s.", source.Store, store); !c.input {
		err = diag.Error("Moving the state needs approval", "%s Add -force-copy to go on without asking, or -reconfigure to leave it where it is.", detail)
	} else if destination.State.Empty() && destination.Leftover == nil {
		err = c.confirm("Migration", "Do you want to copy existing state to the new backend?", detail)
	} else {
		err = c.confirm("Migration", "Do you want to overwrite the state in the new backend?", detail+" That one records objects too, and will be lost.")
	}
	if err == nil {
		err = destination.TakeOver(c.ctx, source)
	}
	// As with the peers, a local state is emptied into its backup, so that nobody goes on using it.
	if file, isLocal := source.Store.(*local.File); isLocal && err == nil {
		err = errors.Join(file.Write(c.ctx, nil), file.RemoveJournal(c.ctx))
	}
	if err != nil {
		return err
	}
	return errors.Join(destination.Close(c.ctx), source.Close(c.ctx))
}
