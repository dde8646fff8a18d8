package apply

import (
	"sync"
	"time"

	"berth/internal/state"
)

// checkpointInterval is the least time between two checkpoints.
const checkpointInterval = 2 * time.Second

// offerCheckpoints gives the state so far to store, whenever it has changed, until end is called.
func (r *recorder) offerCheckpoints(store func(*state.State)) (end func()) {
	if store == nil {
		return func() {}
	}
	ended := make(chan struct{})
	var offering sync.WaitGroup
	offering.Go(func() {
		for pause := checkpointInterval; ; {
			select {
			case <-ended:
				return
			case <-time.After(pause):
			}
			began := time.Now()
			if snapshot := r.snapshotIfEdited(); snapshot != nil {
				store(snapshot)
			}
			pause = max(checkpointInterval, 10*time.Since(began)) // A large state must not take up the run.
		}
	})
	return func() {
		close(ended)
		offering.Wait()
	}
}

func (r *recorder) snapshotIfEdited() *state.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.edited {
		return nil
	}
	r.edited = false
	return r.live.Clone()
}
