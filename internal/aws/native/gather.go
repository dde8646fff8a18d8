package native

import (
	"cmp"
	"context"
	"sync"
)

// Paginator is any of the SDK's paginators.
type Paginator[Page, Option any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...Option) (Page, error)
}

// Collect reads every page, and joins the items of each.
func Collect[Page, Option, Item any](c *Call, pages Paginator[Page, Option], items func(Page) []Item) (all []Item, _ error) {
	for pages.HasMorePages() {
		page, err := pages.NextPage(c)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// Together runs the reads of one object side by side, and gives the error of the first in the list that failed.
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
