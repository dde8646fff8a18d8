package project

import (
	"context"
	"fmt"
	"time"

	"berth/internal/backend/local"
	"berth/internal/base/diag"
	"berth/internal/lang/addr"
	"berth/internal/state"
)

// edit changes a copy of the state under the lock, and stores it. If change gives nil, nothing is stored.
func (p *Project) edit(ctx context.Context, operation string, change func(*run, *state.State) (*state.State, error)) error {
	r, session, err := p.openState(ctx, operation)
	if err != nil {
		return err
	}
	// These commands come in series, and one backup for all would keep only the last step.
	if file, isLocal := session.Store.(*local.File); isLocal && r.options.BackupPath == "" {
		file.Backup = datedBackup(file.Path)
	}
	if session.Leftover != nil {
		if _, err := r.prepare(session, time.Now()); err != nil {
			return err
		}
	}
	edited, err := change(r, session.State.Clone())
	if err != nil || edited == nil {
		return err
	}
	return r.save(session, edited)
}

func datedBackup(path string) string {
	return fmt.Sprintf("%s.%d.backup", path, time.Now().UnixMilli())
}

// Forget takes the objects at some addresses out of the state, and lists them.
func (p *Project) Forget(ctx context.Context, addresses []string, dryRun bool) (removed []addr.Object, err error) {
	err = p.edit(ctx, "state-rm", func(_ *run, s *state.State) (_ *state.State, err error) {
		if removed, err = Matching(s, addresses); err != nil || dryRun {
			return nil, err
		}
		for _, at := range removed {
			s.Set(at, nil)
		}
		return s, nil
	})
	return removed, err
}

// ReplaceProvider gives one provider's objects to another, which is in a registry, if approve gives no error for them.
func (p *Project) ReplaceProvider(ctx context.Context, from, to addr.Provider, registry string, approve func([]addr.Object) error) error {
	return p.edit(ctx, "state-replace-provider", func(_ *run, s *state.State) (*state.State, error) {
		var changed []addr.Object
		for _, at := range s.Addresses() {
			if object := *s.Objects[at]; object.Provider.Provider == from {
				object.Provider.Provider = to
				s.Objects[at], changed = &object, append(changed, at)
			}
		}
		s.Registries[to] = registry
		return s, approve(changed)
	})
}

// SetTainted marks an instance to be replaced, or takes that mark off. It reports whether the state has the instance.
func (p *Project) SetTainted(ctx context.Context, at addr.Instance, tainted bool) (found bool, err error) {
	operation := "untaint"
	if tainted {
		operation = "taint"
	}
	err = p.edit(ctx, operation, func(_ *run, s *state.State) (*state.State, error) {
		object := s.Objects[at.Current()]
		found = object != nil
		switch {
		case at.Mode != addr.Managed:
			return nil, diag.Error("Resource instance cannot be tainted", "%s is a data source, which is read anew in every plan.", at)
		case !found:
			return nil, nil
		case !tainted && !object.Tainted:
			return nil, diag.Error("Resource instance is not tainted", "%s has no tainted mark to take off.", at)
		}
		edited := *object
		edited.Tainted = tainted
		s.Set(at.Current(), &edited)
		return s, nil
	})
	return found, err
}
