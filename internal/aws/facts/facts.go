// Package facts is what berth knows about how AWS's objects bear on each other.
package facts

import (
	"sync"

	"berth/internal/relate"
)

// All gives the facts.
var All = sync.OnceValue(func() *relate.Facts { return &relate.Facts{} })
