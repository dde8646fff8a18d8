package cloud

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/aws/smithy-go"

	"berth/internal/sandbox/wire"
)

// Account holds every store, and runs operations on them one at a time. Models never see it.
type Account struct {
	codec    *wire.Codec
	now      func() time.Time
	lagScale float64
	ticks    []func(*Call) bool

	mu       sync.Mutex
	live     map[string]any             // The stores in use, by key.
	saved    map[string]json.RawMessage // Every store as of the last snapshot, whether a model knows it or not.
	touched  map[string]bool            // The stores that may differ from saved.
	revision Revision
	patterns map[string]*regexp.Regexp
}

// Revision counts the calls that may have changed an account.
type Revision uint64

// NewAccount makes an account from a snapshot, or an empty one from nil. A lag scale of 0 means 1.
func NewAccount(codec *wire.Codec, now func() time.Time, lagScale float64, snapshot map[string]json.RawMessage) *Account {
	a := &Account{
		codec:    codec,
		now:      now,
		lagScale: cmp.Or(lagScale, 1),
		live:     map[string]any{},
		saved:    map[string]json.RawMessage{},
		touched:  map[string]bool{},
		patterns: map[string]*regexp.Regexp{},
	}
	maps.Copy(a.saved, snapshot)
	return a
}

// AddTick has a Service.Tick run before each operation. Call it before the first.
func (a *Account) AddTick(tick func(*Call) (changed bool)) { a.ticks = append(a.ticks, tick) }

// Request is an operation to run.
type Request struct {
	Service           *Service
	Operation         Operation
	Region, AccessKey string
	Input             smithy.Serializable
}

// Run runs an operation and hands its result to answer, which must finish with it before it
// returns: the result may share memory with the stores. Run gives the revision that must be saved
// before the caller is answered, which is 0 after a mere read. Its error is that of a panic.
func (a *Account) Run(r Request, answer func(out smithy.Serializable, err error)) (mustSave Revision, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	c := &Call{
		Region:    r.Region,
		AccountID: AccountID,
		Partition: partitionOf(r.Region),
		AccessKey: r.AccessKey,
		Now:       a.now().UTC().Truncate(time.Millisecond),
		account:   a,
		service:   r.Service,
		operation: r.Operation.Name(),
	}
	ticked := false
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort:
			err = cause.err
		default:
			err = fmt.Errorf("%s:%s panicked at %s: %v", r.Service.Name, c.operation, panicSite(), cause)
		}
		// A read that seeded a store has shown ids, such as the default VPC's, that must last.
		if c.seeded || ticked || !r.Operation.reads() {
			a.revision++
			mustSave = a.revision
		}
	}()
	for _, tick := range a.ticks {
		ticked = tick(c) || ticked
	}
	if err := c.Require(r.Input, r.Operation.required...); err != nil {
		answer(nil, err)
	} else {
		answer(r.Operation.run(c, r.Input))
	}
	return 0, nil
}

// panicSite is the place of the panic that its caller, a deferred function, has recovered.
func panicSite() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.Contains(frame.Function, "runtime") {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}

// Snapshot gives every store as JSON, at one moment. It encodes only those used since the last snapshot.
func (a *Account) Snapshot() (map[string]json.RawMessage, Revision, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for key := range a.touched {
		encoded, err := a.codec.MarshalPlain(a.live[key])
		if err != nil {
			return nil, 0, fmt.Errorf("encoding the store %q: %w", key, err)
		}
		a.saved[key] = encoded
		delete(a.touched, key)
	}
	return maps.Clone(a.saved), a.revision, nil
}
