package cli

import (
	"errors"
	"fmt"
	"time"

	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/base/diag"
	"berth/internal/engine/apply"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/config"
	"berth/internal/state"
)

// open reads the workspace's state. It takes the lock, until the command ends, if operation is not empty.
func (a *app) open(tree *config.Tree, operation string) (*backend.Session, error) {
	where, err := a.backend(tree)
	if err != nil {
		return nil, err
	}
	store, err := where.Store(a.workspace())
	if err != nil {
		return nil, failure("Cannot use the workspace", err)
	}
	session, err := a.openStore(store, operation)
	if err != nil {
		return nil, err
	}
	return session, a.settleDialect(tree, session.State)
}

func (a *app) openStore(store backend.Store, operation string) (*backend.Session, error) {
	locking := backend.Locking{Timeout: a.lockTimeout, Stop: a.stop, Waiting: func() { a.view.Say("Waiting for the state's lock...") }}
	switch operation {
	case "":
	case planOperation:
		locking.Access = backend.Plan
	default:
		locking.Access = backend.Write
	}
	if operation != "" {
		a.catchSignals()
	}
	if a.lock {
		locking.Operation = operation
	}
	session, err := backend.Open(a.ctx, store, locking)
	if errors.Is(err, backend.ErrLock) {
		return nil, failure("Error acquiring the state lock", err)
	} else if errors.Is(err, backend.ErrJournalInUse) {
		return nil, errInUse(err)
	} else if err != nil {
		return nil, failure("Cannot read the state", err)
	}
	session.KeepOriginal = func(original []byte) error { return a.keepOriginal(store, original) }
	a.stores = append(a.stores, store)
	a.onClose(func() error { return failure("Error releasing the state lock", session.Close(a.ctx)) })
	return session, nil
}

func errInUse(cause error) error {
	return diag.Error("The state is in use", "%s. Wait for that run to end, or let berth wait with -lock-timeout=5m.", sentence(cause.Error()))
}

// beginJournal gives the journal for an apply, once it is sure that no other run has come in between.
func (a *app) beginJournal(session *backend.Session, made *plan.Plan) (*state.Journal, error) {
	journal := session.Journal(a.ctx)
	if len(made.Steps) == 0 {
		return journal, nil
	}
	switch err := session.Reserve(a.ctx, journal); {
	case errors.Is(err, backend.ErrJournalInUse):
		return nil, errInUse(err)
	case errors.Is(err, backend.ErrOvertaken):
		return nil, diag.Error("The plan is stale", "Another run has written the state since it was made. Nothing has changed; apply again.")
	default:
		return journal, failure("Cannot write the journal", err)
	}
}

// loadRoot reads as much of the configuration as a command needs that works on state alone.
// It gets past modules that are not installed, and past errors that cannot hide a backend block.
func (a *app) loadRoot() (*config.Tree, error) {
	if err := a.startInstaller(nil); err != nil {
		return nil, err
	}
	tree, diags := a.loadWith(a.installer.Resolve)
	if diags.HasErrors() && !config.IsEmpty(diags) && tree.Module.Backend == nil {
		if _, rootDiags := a.loader.LoadModule("."); rootDiags.HasErrors() {
			return nil, rootDiags
		}
	}
	return tree, nil
}

// look gives the state to a command that only reads it.
func (a *app) look() (*config.Tree, *state.State, error) {
	tree, err := a.loadRoot()
	if err != nil {
		return nil, nil, err
	}
	session, err := a.open(tree, "")
	if err != nil {
		return nil, nil, err
	}
	return tree, session.Latest(), nil
}

// edit lets a command change the state under the lock, and stores the result.
func (a *app) edit(operation string, change func(*state.State) (*state.State, error)) error {
	tree, err := a.loadRoot()
	if err != nil {
		return err
	}
	session, err := a.open(tree, operation)
	if err != nil {
		return err
	}
	// These commands come in series, and one backup for all would keep only the last step.
	if file, isLocal := session.Store.(*local.File); isLocal && a.backupPath == "" {
		file.Backup = datedBackup(file.Path)
	}
	if session.Leftover != nil {
		if _, err := a.prepare(tree, session, time.Now()); err != nil {
			return err
		}
	}
	edited, err := change(session.State.Clone())
	if err != nil || edited == nil {
		return err
	}
	return a.save(session, edited)
}

func datedBackup(path string) string {
	return fmt.Sprintf("%s.%d.backup", path, time.Now().UnixMilli())
}

// prepare starts the providers for an open state, and takes over what a run that was cut off has left.
// A session that is not writable learns the same, and stores nothing: that run may still be going.
func (a *app) prepare(tree *config.Tree, session *backend.Session, planTime time.Time) (planner.Inputs, error) {
	in, err := a.inputs(tree, planTime)
	if err != nil {
		return in, err
	}
	if err := a.startBroker(tree, false); err != nil {
		return in, err
	}
	in.Broker = a.broker
	if session.Leftover == nil || session.Access == backend.Look {
		return in, nil
	}
	recovered, diags := apply.Recover(in, a.workspace(), session.State, session.Leftover)
	if !session.Writable && !session.Leftover.Finished() {
		a.view.Diagnostics(diag.Warning("Another run has not finished",
			"It is still going, or it was cut off. This plan allows for what is in its journal, %s, and stores nothing.", session.Store.JournalPath()))
	}
	if err := a.check(diags); err != nil {
		return in, err
	}
	session.Unsettled = recovered.Unsettled
	if !session.Writable {
		session.Assume(recovered.State)
		return in, nil
	}
	return in, a.save(session, recovered.State)
}
