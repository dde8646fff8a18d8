package ec2

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

// holder is something that keeps an object from being deleted.
type holder struct {
	name string
	// patience is how long it may plausibly take to let go. One that is staying has none.
	patience time.Duration
}

const (
	staying = 0
	// leaving is as long as the operation's timeout allows.
	leaving = time.Duration(math.MaxInt64)
	// unknownPatience is for a holder of which nothing more can be learned.
	unknownPatience = 5 * time.Minute

	dependencyViolation = "DependencyViolation"
)

func withdrawal(id string) native.Thing {
	return native.Thing{Kind: "EC2 object that let go", Name: id}
}

// lasting is a holder that stays, unless this run has just removed it or its hold and EC2 lags behind.
func lasting(c *native.Call, noun, id string) holder {
	if c.Touched(withdrawal(id)) {
		return holder{noun + " " + id, spreadTime / 2}
	}
	return holder{noun + " " + id, staying}
}

// removeWhenFree repeats a removal that fails with one of the codes, for as long as every holder may be going away.
func removeWhenFree(c *native.Call, id string, remove func() error, find func() ([]holder, error), codes ...string) error {
	firstSeen := map[string]time.Time{}
	return retry.Until(c, func() (string, error) {
		refusal := remove()
		if !retry.Is(refusal, codes...) {
			c.Touch(withdrawal(id))
			return "", refusal
		}
		holders, err := find()
		if err != nil {
			holders = []holder{{"something that berth could not look up (" + retry.Describe(err) + ")", leaving}}
		} else if len(holders) == 0 {
			holders = []holder{{"something that EC2 does not show", unknownPatience}}
		}
		var all, stuck []string
		for _, h := range holders {
			if firstSeen[h.name].IsZero() {
				firstSeen[h.name] = time.Now()
			}
			if all = append(all, h.name); time.Since(firstSeen[h.name]) >= h.patience {
				stuck = append(stuck, h.name)
			}
		}
		if len(stuck) > 0 {
			return "", fmt.Errorf("%s is in use by %s. Remove that, or move it elsewhere, first. AWS said: %s", id, enumerate(stuck), retry.Describe(refusal))
		}
		return id + " is still in use by " + enumerate(all), nil
	})
}

func enumerate(names []string) string {
	const most = 5
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
