package native

import (
	"cmp"
	"sync"
)

// Together runs the reads of one object concurrently, and gives the error of the first in the list that failed.
// They share the call's one parallelism slot, so none of them may wait or retry.
func Together(reads ...func() error) error {
	errs := make([]error, len(reads))
	var running sync.WaitGroup
	for i, read := range reads {
		running.Go(func() { errs[i] = guard(read) })
	}
	running.Wait()
	return cmp.Or(errs...)
}
