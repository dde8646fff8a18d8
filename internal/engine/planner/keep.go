package planner

import (
	"maps"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"berth/internal/lang/config"
	"berth/internal/lang/mark"
	"berth/internal/provider/relate"
	"berth/internal/state"
)

// keeps holds an object's keeps by argument.
type keeps = map[string]relate.Movement

// settleKeeps asks for another round if this one's keeps are not those that it was drafted with.
// Unlike other hints they do not add up: a value that an early round did not know may turn out to be edited.
func (r *round) settleKeeps(entries []*entry) (again bool) {
	for _, e := range entries {
		if e.instance != nil && !maps.EqualFunc(e.nextKeeps, e.Keeps, relate.Movement.Equal) {
			r.revise(e.Addr.Instance, "").Keeps = e.nextKeeps
			again = true
		}
	}
	return again
}

// Remember gives the memos of configured values that state keeps beside an object, once it has become value.
// old is the record so far, and nil for a new object. An ignored argument was not applied, so its memo stays.
func Remember(facts relate.TypeFacts, block *config.Resource, old *state.Object, written, value cty.Value) map[string]ctyjson.SimpleJSONValue {
	memos := map[string]ctyjson.SimpleJSONValue{}
	for _, m := range facts.Movable {
		if old != nil && ignores(block, m.Argument) {
			if memo, has := old.Configured[m.Argument]; has {
				memos[m.Argument] = memo
			}
			continue
		}
		configured, stored := mark.Strip(m.Of(written)), mark.Strip(m.Of(value))
		if m.Split != nil && sameParts(m, configured, stored) {
			continue // The stored value stands in for it.
		}
		if memo := m.Memo(configured); memo != cty.NilVal {
			memos[m.Argument] = ctyjson.SimpleJSONValue{Value: memo}
		}
	}
	return memos
}

func sameParts(m relate.Movable, a, b cty.Value) bool {
	return a != cty.NilVal && b != cty.NilVal && a.RawEquals(b) || maps.Equal(m.Parts(a), m.Parts(b))
}

// RememberStored gives a record's memos, and one for each stored value that stands in for a memo and is about to be overwritten.
func RememberStored(facts relate.TypeFacts, record *state.Object, previous, current cty.Value) map[string]ctyjson.SimpleJSONValue {
	memos := map[string]ctyjson.SimpleJSONValue{}
	maps.Copy(memos, record.Configured)
	for _, m := range facts.Movable {
		stored, live := mark.Strip(m.Of(previous)), mark.Strip(m.Of(current))
		if _, has := memos[m.Argument]; has || sameParts(m, stored, live) {
			continue
		}
		if memo := m.Memo(stored); memo != cty.NilVal {
			memos[m.Argument] = ctyjson.SimpleJSONValue{Value: memo}
		}
	}
	return memos
}
