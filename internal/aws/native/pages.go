package native

import (
	"context"
	"errors"
	"reflect"
)

// Pager reads a listing page by page. It stands in for the SDK's paginators, which take their client as an
// interface: that makes the linker keep every operation of the service, and doubles the binary.
type Pager[Page any] struct {
	next func(context.Context) (page *Page, more bool, err error)
	done bool
}

// Pages pages through an operation that takes a NextToken or a Marker.
func Pages[In, Page, Option any](operation func(context.Context, *In, ...Option) (*Page, error), first *In) *Pager[Page] {
	in := *first
	return &Pager[Page]{next: func(ctx context.Context) (*Page, bool, error) {
		page, err := operation(ctx, new(in))
		if err != nil {
			return nil, true, err
		}
		sent, given := tokenOf(&in), *tokenOf(page)
		if given == nil || *given == "" {
			return page, false, nil
		}
		if *sent != nil && **sent == *given {
			return nil, true, errors.New("AWS gave the same page twice, so the listing would never end")
		}
		*sent = given
		return page, true, nil
	}}
}

// tokenOf finds the field that continues a listing. An answer's Marker may only echo the request's, so NextMarker goes first.
func tokenOf(message any) **string {
	for _, name := range []string{"NextToken", "NextMarker", "Marker"} {
		if field := reflect.ValueOf(message).Elem().FieldByName(name); field.IsValid() {
			return field.Addr().Interface().(**string)
		}
	}
	panic("this operation has no pages")
}

// HasMorePages reports whether NextPage has anything to give.
func (p *Pager[Page]) HasMorePages() bool { return !p.done }

// NextPage makes the next call.
func (p *Pager[Page]) NextPage(ctx context.Context) (*Page, error) {
	page, more, err := p.next(ctx)
	p.done = !more
	return page, err
}

// Collect reads every page, and joins the items of each.
func Collect[Page, Item any](c *Call, pages *Pager[Page], items func(*Page) []Item) (all []Item, _ error) {
	for pages.HasMorePages() {
		page, err := pages.NextPage(c)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}
