package backend_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/state"
)

// dying is a store whose process is killed after some writes.
type dying struct {
	backend.Store
	writes int
}

var errKilled = errors.New("killed")

func (d *dying) unlessDead(write func() error) error {
	d.writes--
	if d.writes < 0 {
		return errKilled
	}
	return write()
}

func (d *dying) Write(ctx context.Context, data []byte) error {
	return d.unlessDead(func() error { return d.Store.Write(ctx, data) })
}

func (d *dying) StartJournal(ctx context.Context, data []byte) error {
	return d.unlessDead(func() error { return d.Store.StartJournal(ctx, data) })
}

func (d *dying) AppendJournal(ctx context.Context, data []byte) error {
	return d.unlessDead(func() error { return d.Store.AppendJournal(ctx, data) })
}

func (d *dying) RemoveJournal(ctx context.Context) error {
	return d.unlessDead(func() error { return d.Store.RemoveJournal(ctx) })
}

func open(t *testing.T, store backend.Store) *backend.Session {
	t.Helper()
	session, err := backend.Open(t.Context(), store, backend.Locking{})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

const twoObjects = `{"version": 4, "resources": [{"mode": "managed", "type": "a_b", "name": "c", "provider": "provider[\"example.com/a/a\"]",
	"instances": [{"index_key": 0, "attributes": {"id": "made"}}, {"index_key": 1, "attributes": {"id": null}}]}]}`

// endWithOpenCreate plays a run that records one object, leaves a second create open, and is killed after some more writes.
func endWithOpenCreate(t *testing.T, file backend.Store, writes int) (finished bool) {
	t.Helper()
	both, err := state.Decode([]byte(twoObjects))
	if err != nil {
		t.Fatal(err)
	}
	edits := state.Diff(state.New(), both)
	session := open(t, &dying{file, 1 + writes})
	journal := session.Journal(t.Context())
	if err := journal.Queue(state.Entry{Edits: edits[:1], Intent: &state.Intent{Edit: edits[1], Token: "open"}})(); err != nil {
		t.Fatal(err)
	}
	next := session.State.Clone()
	next.Set(edits[0].At, edits[0].Object)
	session.Unsettled = []state.Intent{{Edit: edits[1], Token: "open"}}
	defer file.ReleaseJournal(t.Context())
	return session.Save(t.Context(), next) == nil
}

func TestOpenCreateSurvivesEveryKill(t *testing.T) {
	for writes, finished := 0, false; !finished; writes++ {
		file := &local.File{Path: filepath.Join(t.TempDir(), "state"), Backup: "-"}
		finished = endWithOpenCreate(t, file, writes)
		next := open(t, file)
		if left := next.Leftover; left == nil || len(left.Open) != 1 || left.Lineage != next.Latest().Lineage || len(next.Latest().Objects) != 1 {
			t.Fatalf("killed after %d writes, the next run finds the journal %+v and the objects %v", writes, left, next.Latest().Objects)
		}
	}
}

func TestAnotherRunsStateOfTheSameSerialStands(t *testing.T) {
	file := &local.File{Path: filepath.Join(t.TempDir(), "state"), Backup: "-"}
	endWithOpenCreate(t, file, 0)
	theirs := state.New()
	theirs.Lineage, theirs.Serial = open(t, file).Leftover.Lineage, 1
	if err := open(t, file).Replace(t.Context(), theirs); err != nil {
		t.Fatal(err)
	}
	if next := open(t, file); next.Leftover.Follows(next.State) {
		t.Fatal("the journal claims a state that its run did not store")
	}
}

func TestOfTwoRunsWithoutALockOnlyOneWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	first, second := open(t, &local.File{Path: path}), open(t, &local.File{Path: path})
	if err := first.Reserve(t.Context(), first.Journal(t.Context())); err != nil {
		t.Fatal(err)
	}
	defer first.Store.ReleaseJournal(t.Context())
	if err := second.Reserve(t.Context(), second.Journal(t.Context())); !errors.Is(err, backend.ErrJournalInUse) {
		t.Errorf("a second apply began with %v", err)
	}
	if err := second.Replace(t.Context(), state.New()); !errors.Is(err, backend.ErrJournalInUse) {
		t.Errorf("a write under the apply gave %v", err)
	}
}
