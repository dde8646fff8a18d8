package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
)

// Pager reads a listing page by page. It stands in for the SDK's paginators, which take their client as an
// interface: that makes the linker keep every operation of the service, and doubles the binary.
type Pager[Page any] struct {
	next func(context.Context) (page *Page, more bool, err error)
	done bool
}

// pageTokens pairs the member of an answer that continues a listing with the member of the next request that takes it.
// An answer's Marker or ContinuationToken may only echo the request's, so the first pair that fits a request member counts.
var pageTokens = [][2]string{
	{"NextToken", "NextToken"}, {"NextMarker", "Marker"}, {"Marker", "Marker"},
	{"NextContinuationToken", "ContinuationToken"}, {"ContinuationToken", "ContinuationToken"}, // S3
	{"NextKeyMarker", "KeyMarker"}, {"NextVersionIdMarker", "VersionIdMarker"},
	{"NextRecordName", "StartRecordName"}, {"NextRecordType", "StartRecordType"}, {"NextRecordIdentifier", "StartRecordIdentifier"}, // Route 53
	{"NextDNSName", "DNSName"}, {"NextHostedZoneId", "HostedZoneId"},
	{"LastEvaluatedKey", "ExclusiveStartKey"}, {"LastEvaluatedTableName", "ExclusiveStartTableName"}, // DynamoDB
}

// Pages pages through an operation, starting with the request first.
func Pages[In, Page, Option any](operation func(context.Context, *In, ...Option) (*Page, error), first *In) *Pager[Page] {
	in := *first
	return &Pager[Page]{next: func(ctx context.Context) (*Page, bool, error) {
		page, err := operation(ctx, new(in))
		if err != nil {
			return nil, true, err
		}
		more, err := advance(reflect.ValueOf(&in).Elem(), reflect.ValueOf(page).Elem())
		return page, more || err != nil, err
	}}
}

// advance copies a page's tokens into the request for the next page, and reports whether there is one.
func advance(request, page reflect.Value) (more bool, _ error) {
	moved, filled := false, map[string]bool{}
	for _, names := range pageTokens {
		given, sent := page.FieldByName(names[0]), request.FieldByName(names[1])
		if !given.IsValid() || !sent.IsValid() || filled[names[1]] {
			continue
		}
		token := reflect.Indirect(given)
		more = more || token.IsValid() && token.Len() > 0
		moved = moved || !reflect.DeepEqual(given.Interface(), sent.Interface())
		filled[names[1]] = true
		sent.Set(given)
	}
	switch {
	case len(filled) == 0:
		return false, fmt.Errorf("berth does not know how %s continues a listing, which is a bug in berth", page.Type())
	case more && !moved:
		return true, errors.New("AWS gave the same page twice, so the listing would never end")
	}
	return more, nil
}

// HasMorePages reports whether NextPage has anything to give.
func (p *Pager[Page]) HasMorePages() bool { return !p.done }

// NextPage makes the next call.
func (p *Pager[Page]) NextPage(ctx context.Context) (*Page, error) {
	page, more, err := p.next(ctx)
	p.done = !more
	return page, err
}

// List reads every page of an operation, and joins their lists of Item. A test checks that each page has exactly one such list.
func List[Item, In, Page, Option any](c *Call, operation func(context.Context, *In, ...Option) (*Page, error), in *In) (all []Item, _ error) {
	for pages := Pages(operation, in); pages.HasMorePages(); {
		page, err := pages.NextPage(c)
		if err != nil {
			return nil, err
		}
		for _, member := range reflect.ValueOf(page).Elem().Fields() {
			if member.Type() == reflect.TypeFor[[]Item]() {
				all = append(all, member.Interface().([]Item)...)
			}
		}
	}
	return all, nil
}

// First gives the first of a list, or ErrGone.
func First[T any](list []T, err error) (none T, _ error) {
	if err != nil || len(list) == 0 {
		return none, cmp.Or(err, ErrGone)
	}
	return list[0], nil
}
