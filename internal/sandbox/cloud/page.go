package cloud

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"hash/fnv"
	"math"
	"slices"
)

// Paging is how an operation pages.
type Paging struct {
	// Default is the size of a page when the caller names none. Zero means everything.
	Default int
	// Min and Max bound the size that a caller may name. Min is 1 unless set.
	Min, Max int
	// BadToken is the error code for a token that the operation did not give out, if Call.Invalid's is wrong.
	BadToken string
}

// bookmark is what a token holds. It marks its place by the items on both sides, so that
// items that come and go between pages cause none of the others to be skipped or repeated.
type bookmark struct {
	Offset, Last, Next, Seal uint64
}

// Page cuts one page from items, which must be in the same order on every call, each with its own key.
// The next token is nil on the last page.
func Page[T any](c *Call, p Paging, items []T, key func(T) string, token *string, size *int32) (page []T, next *string, err error) {
	if err := c.Range("maxResults", size, max(p.Min, 1), cmp.Or(p.Max, math.MaxInt32)); err != nil {
		return nil, nil, err
	}
	start := 0
	if token != nil && *token != "" {
		mark, ok := c.readToken(*token)
		if !ok && p.BadToken != "" {
			return nil, nil, c.Error(p.BadToken, "The pagination token is invalid.")
		} else if !ok {
			return nil, nil, c.Invalid("The pagination token is invalid.")
		}
		find := func(sum uint64) int {
			return slices.IndexFunc(items, func(item T) bool { return hash(key(item)) == sum })
		}
		if i := find(mark.Last); i >= 0 {
			start = i + 1
		} else if start = find(mark.Next); start < 0 {
			start = int(min(mark.Offset, uint64(len(items))))
		}
	}
	n := cmp.Or(p.Default, len(items))
	if size != nil {
		n = int(*size)
	}
	end := start + min(n, len(items)-start)
	if end < len(items) {
		next = new(c.writeToken(bookmark{Offset: uint64(end), Last: hash(key(items[end-1])), Next: hash(key(items[end]))}))
	}
	// An empty page is an empty list on the wire, not an absent one.
	return append([]T{}, items[start:end]...), next, nil
}

// writeToken seals the bookmark to the operation and region, where alone it is good.
func (c *Call) writeToken(mark bookmark) string {
	mark.Seal = hash(c.service.Name + c.operation + c.Region + string(mark.bytes()))
	return base64.RawURLEncoding.EncodeToString(mark.bytes())
}

func (c *Call) readToken(token string) (mark bookmark, ok bool) {
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return mark, false
	}
	if _, err := binary.Decode(raw, binary.BigEndian, &mark); err != nil {
		return mark, false
	}
	mark.Seal = 0
	return mark, c.writeToken(mark) == token
}

func (b bookmark) bytes() []byte {
	raw, _ := binary.Append(nil, binary.BigEndian, b) // A struct of integers always encodes.
	return raw
}

func hash(s string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(s))
	return h.Sum64()
}
