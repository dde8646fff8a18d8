package mark

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
)

// Hidden stands in for a secret in text.
const Hidden = "(sensitive value)"

// minSecret is the shortest text that is hidden. Shorter ones would match parts of ordinary words.
const (
	minSecret   = 5
	minEmbedded = 12
)

// Secrets remembers sensitive text so that it can be taken out of what providers, AWS and
// commands say, where no mark follows it. The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu        sync.Mutex
	known     map[string]bool
	replacers map[int]*strings.Replacer // By the shortest secret that they hide.
}

// Add remembers every string in the marked parts of a value.
func (s *Secrets) Add(v cty.Value) { s.add(v, false) }

func (s *Secrets) add(v cty.Value, secret bool) {
	v, marks := v.Unmark()
	switch secret = secret || len(marks) > 0; {
	case !v.IsKnown() || v.IsNull():
	case v.CanIterateElements():
		for _, element := range v.Elements() {
			s.add(element, secret)
		}
	case secret && v.Type() == cty.String:
		s.AddText(v.AsString())
	}
}

// AddText remembers one secret, also as it looks when quoted.
func (s *Secrets) AddText(text string) {
	if len(text) < minSecret {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known[text] {
		return
	}
	s.replacers = map[int]*strings.Replacer{}
	if s.known == nil {
		s.known = map[string]bool{}
	}
	inJSON, _ := json.Marshal(text) // A string always encodes.
	inGo := strconv.Quote(text)
	s.known[text], s.known[string(inJSON[1:len(inJSON)-1])], s.known[inGo[1:len(inGo)-1]] = true, true, true
}

// Scrub hides the secrets in a message.
func (s *Secrets) Scrub(text string) string { return s.scrub(text, minSecret) }

// ScrubValue hides the secrets in a value that a plan shows. A short secret is hidden only if it is the
// whole value: inside another it is more likely chance, and a plan must stay readable.
func (s *Secrets) ScrubValue(text string) string { return s.scrub(text, minEmbedded) }

func (s *Secrets) scrub(text string, shortest int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(s.known) == 0 || text == "":
		return text
	case s.known[text]:
		return Hidden
	case s.replacers[shortest] == nil:
		var pairs []string
		for _, secret := range slices.SortedFunc(maps.Keys(s.known), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			if len(secret) >= shortest {
				pairs = append(pairs, secret, Hidden)
			}
		}
		s.replacers[shortest] = strings.NewReplacer(pairs...)
	}
	return s.replacers[shortest].Replace(text)
}
