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

// reviseKeeps asks for another round if the review wants other live values kept than the draft has kept.
// Unlike other hints these are replaced, not added to: a value that was unknown to an early round may turn out to be edited.
func (r *round) reviseKeeps(entries []*entry) (again bool) {
	for _, e := range entries {
		if e.instance != nil && !maps.EqualFunc(e.nextKeeps, e.Keeps, relate.Movement.Equal) {
			r.revise(e.Addr.Instance, "").Keeps = e.nextKeeps
			again = true
		}
	}
	return again
}

// Remember gives the memos that state keeps of how an object's movable arguments were configured. value is the object as applied.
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
			continue // The stored value serves as the memo.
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

// RememberStored gives a record's memos for a write that applies no configuration, such as a refresh.
// Where there is no memo, the stored value serves as one. So if that value is about to change, it is saved as a memo.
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
