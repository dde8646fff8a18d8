package diff

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/mark"
)

func elementsOf(v cty.Value) []cty.Value {
	if absent(v) {
		return nil
	}
	return v.AsValueSlice()
}

func (v pair) byPosition() (elements []labelled) {
	before, after := elementsOf(v.before), elementsOf(v.after)
	for i := range max(len(before), len(after)) {
		var element pair
		if i < len(before) {
			element.before = before[i]
		}
		if i < len(after) {
			element.after = after[i]
		}
		if v.path != nil {
			element.path = v.path.IndexInt(i)
		}
		elements = append(elements, labelled{pair: element})
	}
	return elements
}

// setElements lists what is removed, then what stays and what is added.
func (v pair) setElements() (elements []labelled) {
	var path cty.Path
	if v.path != nil {
		path = v.path.Index(cty.DynamicVal)
	}
	has := func(side, element cty.Value) bool {
		return !absent(side) && element.IsWhollyKnown() && side.Type().IsSetType() && side.HasElement(element).RawEquals(cty.True)
	}
	for _, element := range elementsOf(v.before) {
		if !has(v.after, element) {
			elements = append(elements, labelled{pair: pair{before: element, path: path}})
		}
	}
	for _, element := range elementsOf(v.after) {
		one := pair{after: element, path: path}
		if has(v.before, element) {
			one.before = element
		}
		elements = append(elements, labelled{pair: one})
	}
	return elements
}

// listElements pairs up the elements of two lists: by name if they all have one, as containers and
// their variables do, and otherwise so that as many as possible stay the same.
func (v pair) listElements() []labelled {
	before, after := elementsOf(v.before), elementsOf(v.after)
	if elements, ok := byName(before, after); ok {
		return elements
	}
	// An object that is removed where one is added has more likely been edited.
	aligned := align(before, after)
	var elements []labelled
	for i := 0; i < len(aligned); {
		removed := run(aligned[i:], remove)
		added := run(aligned[i+removed:], add)
		if removed == 0 || removed != added {
			length := max(1, removed+added)
			elements, i = append(elements, aligned[i:i+length]...), i+length
			continue
		}
		for j := range removed {
			elements = append(elements, labelled{pair: pair{before: aligned[i+j].before, after: aligned[i+removed+j].after}})
		}
		i += 2 * removed
	}
	return elements
}

func run(elements []labelled, a action) int {
	if length := slices.IndexFunc(elements, func(e labelled) bool { return e.action() != a }); length >= 0 {
		return length
	}
	return len(elements)
}

// byName gives up if pairing by name would hide that the order has changed.
func byName(before, after []cty.Value) (elements []labelled, ok bool) {
	positions := func(side []cty.Value) map[string]int {
		named := map[string]int{}
		for i, element := range side {
			if element.IsMarked() || shapeOf(element) != mapping {
				continue
			}
			if name := member(element, "name"); !absent(name) && name.IsKnown() && !name.IsMarked() && name.Type() == cty.String {
				named[name.AsString()] = i
			}
		}
		return named
	}
	old, next := positions(before), positions(after)
	if len(old) != len(before) || len(next) != len(after) {
		return nil, false
	}
	consumed := 0
	removeUpTo := func(end int) bool {
		for ; consumed < end; consumed++ {
			if _, stays := next[member(before[consumed], "name").AsString()]; stays {
				return false
			}
			elements = append(elements, labelled{pair: pair{before: before[consumed]}})
		}
		return true
	}
	for _, element := range after {
		one := pair{after: element}
		if position, existed := old[member(element, "name").AsString()]; existed {
			if !removeUpTo(position) {
				return nil, false
			}
			one.before, consumed = before[position], position+1
		}
		elements = append(elements, labelled{pair: one})
	}
	ok = removeUpTo(len(before))
	return elements, ok
}

// maxAlignment bounds the table that align fills. Past it, all that differs is shown as removed and added.
const maxAlignment = 4_000_000

// align finds a longest common subsequence. Marks do not count, so that a secret is paired with its plain twin and hides it.
func align(before, after []cty.Value) (elements []labelled) {
	equal := func(i, j int) bool { return mark.Strip(before[i]).RawEquals(mark.Strip(after[j])) }
	skip := 0
	for ; skip < min(len(before), len(after)) && equal(skip, skip); skip++ {
		elements = append(elements, labelled{pair: pair{before: before[skip], after: after[skip]}})
	}
	before, after = before[skip:], after[skip:]
	width, small := len(after)+1, len(before)*len(after) <= maxAlignment
	var common []int32
	if small {
		common = make([]int32, (len(before)+1)*width)
		for i := len(before) - 1; i >= 0; i-- {
			for j := len(after) - 1; j >= 0; j-- {
				common[i*width+j] = max(common[(i+1)*width+j], common[i*width+j+1])
				if equal(i, j) {
					common[i*width+j] = common[(i+1)*width+j+1] + 1
				}
			}
		}
	}
	for i, j := 0, 0; i < len(before) || j < len(after); {
		var one pair
		switch both := i < len(before) && j < len(after); {
		case both && equal(i, j):
			one.before, one.after, i, j = before[i], after[j], i+1, j+1
		case j == len(after) || both && (!small || common[(i+1)*width+j] >= common[i*width+j+1]):
			one.before, i = before[i], i+1
		default:
			one.after, j = after[j], j+1
		}
		elements = append(elements, labelled{pair: one})
	}
	return elements
}
