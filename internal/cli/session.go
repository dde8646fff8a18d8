package cli

import (
	"errors"
	"fmt"
	"time"

	"berth/internal/apply"
	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/config"
	"berth/internal/diag"
	"berth/internal/disk"
	"berth/internal/plan"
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
	locking := backend.Locking{Timeout: a.lockTimeout, Stop: a.stop, Waiting: func(*backend.LockedError) { a.view.Say("Waiting for the state's lock...") }}
	if operation != "" {
		a.catchSignals()
	}
	if a.lock {
		locking.Operation = operation
	}
	session, err := backend.Open(a.ctx, store, locking)
	if errors.Is(err, backend.ErrLock) {
		return nil, failure("Error acquiring the state lock", err)
	} else if err != nil {
		return nil, failure("Cannot read the state", err)
	}
	session.KeepOriginal = func(original []byte) error { return a.keepOriginal(store, original) }
	a.stores = append(a.stores, store)
	a.onClose(func() error { return failure("Error releasing the state lock", session.Close(a.ctx)) })
	return session, nil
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
		if _, err := a.prepare(tree, session, time.Now(), true); err != nil {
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
// Without the lock that run may still be going, so then only a command that writes anyway stores the result.
func (a *app) prepare(tree *config.Tree, session *backend.Session, planTime time.Time, writes bool) (plan.Inputs, error) {
	in, err := a.inputs(tree, planTime)
	if err != nil {
		return in, err
	}
	if err := a.startBroker(tree, false); err != nil {
		return in, err
	}
	in.Broker = a.broker
	if session.Leftover == nil || !writes && !session.Locked() {
		return in, nil
	}
	recovered, diags := apply.Recover(in, a.workspace(), session.State, session.Leftover)
	if err := a.check(diags); err != nil {
		return in, err
	}
	return in, a.save(session, recovered)
}

// rescueFile is where a state goes that could not be stored. The peers use the same name.
const rescueFile = "errored.tfstate"

// save stores a state. If that fails, it keeps a copy on disk and says how to push it.
func (a *app) save(session *backend.Session, next *state.State) error {
	err := session.Save(a.ctx, next)
	if errors.Is(err, backend.ErrJournalLeft) {
		return a.check(diag.Warning("The journal was left behind", "%s. The next run will remove it.", sentence(err.Error())))
	} else if err == nil {
		return nil
	}
	next = next.Clone()
	next.Serial = session.State.Serial + 1
	data, rescueErr := next.Encode()
	if rescueErr == nil {
		rescueErr = disk.Write(rescueFile, data)
	}
	remedy := "It is in " + rescueFile + ` instead. Remove the cause, then run "berth state push ` + rescueFile + `" before anything else.`
	switch {
	case rescueErr != nil:
		remedy = "Nor could it be written to " + rescueFile + " (" + rescueErr.Error() + "). The journal holds what was done: remove the cause, and the next run takes it over."
	case errors.Is(err, backend.ErrOvertaken):
		remedy = "The other run's state stands, and this run's is in " + rescueFile + `. Compare them, and import what only this one has.`
	}
	return diag.Error("Failed to save state", "The state could not be written to %s: %s.\n\n%s", session.Store, err, remedy)
}
