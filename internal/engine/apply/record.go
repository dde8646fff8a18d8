package apply

import (
	"crypto/rand"
	"encoding/hex"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/diag"
	"berth/internal/lang/addr"
	"berth/internal/state"
)

// recorder keeps the state in memory and the journal in step.
type recorder struct {
	journal *state.Journal
	broken  atomic.Bool
	births  atomic.Int64

	mu     sync.Mutex
	live   *state.State
	edited bool // Since the last checkpoint.
}

func newRecorder(options Options) *recorder {
	r := &recorder{journal: options.Journal, live: options.Plan.Prior.Clone()}
	r.live.Lineage, r.live.Serial = options.Stored.Lineage, options.Stored.Serial
	for _, object := range r.live.Objects {
		r.births.Store(max(r.births.Load(), int64(object.Born)))
	}
	for _, intent := range options.Unsettled { // An object is matched with its intent by its birth.
		r.births.Store(max(r.births.Load(), int64(intent.Object.Born)))
	}
	if len(options.Plan.Steps) > 0 {
		// Moves and imports go first. They become durable with the first step's entry.
		r.journal.Queue(state.Entry{Edits: state.Diff(options.Stored, r.live)})
	}
	return r
}

// halted reports whether the journal has failed, after which no step may start.
func (r *recorder) halted() bool { return r.broken.Load() }

func (r *recorder) object(at addr.Object) *state.Object {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.live.Objects[at]
}

func (r *recorder) index() recordIndex {
	r.mu.Lock()
	defer r.mu.Unlock()
	return indexRecords(r.live)
}

const journalFailure = "Cannot write the journal"

// commit makes an entry's edits, and returns once they are durable. They hold in memory even if that fails.
func (r *recorder) commit(entry state.Entry) hcl.Diagnostics {
	r.mu.Lock()
	for _, edit := range entry.Edits {
		r.live.Set(edit.At, edit.Object)
		r.edited = true
	}
	flush := r.journal.Queue(entry)
	r.mu.Unlock()
	if err := flush(); err != nil {
		r.broken.Store(true)
		return diag.Error(journalFailure,
			"berth starts no more steps, because it could not record them: %s. Remove the cause, then apply again.", err)
	}
	return nil
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // It never fails.
	return hex.EncodeToString(random)
}

// NewDeposedKey makes a key for an object that is set aside.
func NewDeposedKey() addr.DeposedKey { return addr.DeposedKey(randomHex(4)) }
