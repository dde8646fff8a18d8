package project

import (
	"context"
	"slices"
	"time"

	"berth/internal/base/diag"
	"berth/internal/engine/broker"
	"berth/internal/lang/addr"
	"berth/internal/lang/schema"
	"berth/internal/state"
)

// Stored is a state that has been read to be shown.
type Stored struct {
	*state.State
	run *run
}

// State reads the workspace's state, without a lock. It includes what an unfinished run has recorded.
func (p *Project) State(ctx context.Context) (*Stored, error) {
	r, session, err := p.openState(ctx, "")
	if err != nil {
		return nil, err
	}
	return &Stored{session.Latest(), r}, nil
}

// StateFrom gives a state from elsewhere the project's providers, so that it can be shown.
func (p *Project) StateFrom(ctx context.Context, s *state.State) (*Stored, error) {
	r, err := p.loadRoot(ctx)
	return &Stored{s, r}, err
}

// Schemas gives the schemas of some of the state's objects.
func (s *Stored) Schemas(addresses []addr.Object) (map[broker.Type]*schema.Resource, error) {
	providers := s.run.schemas()
	for _, at := range addresses {
		if _, diags := providers.Schema(broker.TypeOf(s.Objects[at].Provider.Provider, at.Resource)); diags.HasErrors() {
			return nil, diag.About(at, diags)
		}
	}
	return providers.Schemas(), nil
}

// Matching lists the objects that any of the addresses covers, and refuses an address that covers none.
func Matching(s *state.State, addresses []string) (matches []addr.Object, err error) {
	all := s.Addresses()
	for _, text := range addresses {
		target, err := addr.ParseTarget(text)
		if err != nil {
			return nil, diag.Error("Invalid address", "%q is not an address: %s.", text, err)
		}
		covered := slices.DeleteFunc(slices.Clone(all), func(at addr.Object) bool { return !target.Contains(at.Instance) })
		if len(covered) == 0 {
			return nil, NoSuchObject(text)
		}
		matches = append(matches, covered...)
	}
	slices.SortFunc(matches, addr.Object.Compare)
	return slices.Compact(matches), nil
}

// NoSuchObject is the error for an address at which the state has nothing.
func NoSuchObject(address string) error {
	return diag.Error("No matching objects found", `The state has nothing at %s. "berth state list" shows what it has.`, address)
}

// Push replaces the state. Without force, it refuses a state of another lineage, or one that is not newer.
func (p *Project) Push(ctx context.Context, pushed *state.State, force bool) error {
	_, session, err := p.openState(ctx, "state-push")
	if err != nil {
		return err
	}
	switch old := session.State; {
	case force || old.Format == 0:
	case old.Lineage != pushed.Lineage && !old.Empty():
		return diag.Error("Failed to write state",
			"The file has the lineage %q and the state has %q, so they are not the same state. Add -force if you mean it.", pushed.Lineage, old.Lineage)
	case old.Serial > pushed.Serial || old.Serial == pushed.Serial && !state.Same(old, pushed):
		return diag.Error("Failed to write state",
			"The file has serial %d and the state has %d, so it would undo newer work. Add -force if you mean it.", pushed.Serial, old.Serial)
	}
	// Any journal stays: the next run finds that the state has moved, and reports what it lacks.
	pushed.Serial = max(pushed.Serial, session.State.Serial+1)
	return diag.Failure("Failed to write state", session.Replace(ctx, pushed))
}

// ForceUnlock releases a lock that another run took, if approve gives no error.
func (p *Project) ForceUnlock(ctx context.Context, id string, approve func() error) error {
	r, err := p.loadRoot(ctx)
	if err != nil {
		return err
	}
	where, err := r.backend()
	if err != nil {
		return err
	}
	store, err := where.Store(r.workspace())
	if err == nil {
		err = approve()
	}
	if err != nil {
		return err
	}
	return diag.Failure("Failed to unlock state", store.Unlock(ctx, id))
}

// Dismiss stops looking for the object of a create that was cut off.
func (p *Project) Dismiss(ctx context.Context, at addr.Instance) error {
	r, session, err := p.openState(ctx, "state-dismiss")
	if err != nil {
		return err
	}
	dismissed := func(intent state.Intent) bool { return intent.At.Instance == at }
	if session.Leftover == nil || !slices.ContainsFunc(session.Leftover.Open, dismissed) {
		return diag.Error("Nothing to dismiss", `No create of %s is unsettled. "berth plan" lists those that are.`, at)
	}
	session.Leftover.Open = slices.DeleteFunc(session.Leftover.Open, dismissed)
	_, err = r.prepare(session, time.Now())
	return err
}
