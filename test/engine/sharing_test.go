package engine

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"berth/internal/engine/plan"
)

// writeHolders gives each holder a role, by name, and a user that pins it.
func writeHolders(holders map[string]string, forgotten string) string {
	var text strings.Builder
	for _, holder := range slices.Sorted(maps.Keys(holders)) {
		fmt.Fprintf(&text, "resource \"fake_role\" %q {\n name = %q\n}\n", holder, holders[holder])
		fmt.Fprintf(&text, "resource \"fake_thing\" %q {\n name = %[1]q\n pins = [fake_role.%[1]s.id]\n}\n", holder)
	}
	if forgotten != "" {
		fmt.Fprintf(&text, "removed {\n from = fake_role.%s\n lifecycle { destroy = false }\n}\n", forgotten)
	}
	return text.String()
}

// The cloud notices a role that is deleted while a user pins it, or made twice. What is left to check is leaks.
func TestNoSequenceDeletesASharedObjectInUseOrLeaksOne(t *testing.T) {
	eachSeed(t, func(w *world, random *rand.Rand) {
		holders, roles, generation := map[string]string{}, []string{"red", "blue"}, 0
		for range 12 {
			request, forgotten := plan.Request{Mode: plan.Normal}, ""
			holder, other := string(rune('a'+random.IntN(4))), string(rune('a'+random.IntN(4)))
			at := target(w, "fake_role."+holder)[0].Instance().Current()
			record := w.state.Objects[at]
			switch random.IntN(9) {
			case 0, 1, 2:
				holders[holder], holders[other] = roles[random.IntN(2)], roles[random.IntN(2)]
			case 3:
				delete(holders, holder)
			case 4:
				if role, declared := holders[holder]; declared {
					delete(holders, holder)
					holders[other] = role
				}
			case 5:
				request.Replace = target(w, at.String())
			case 6:
				if record != nil {
					tainted := *record
					tainted.Tainted = true
					w.state.Set(at, &tainted)
				}
			case 7:
				request.Mode, request.Targets = plan.Destroy, target(w, at.String())
			case 8:
				delete(holders, holder)
				forgotten = holder
			}
			if random.IntN(4) == 0 && request.Mode == plan.Normal && forgotten == "" {
				request.Targets = slices.Concat(target(w, "fake_thing."+other), target(w, "fake_role."+other))
			}
			text := writeHolders(holders, forgotten)
			w.story = append(w.story, fmt.Sprintf("%v, forgetting %q, %s, targets %v, replacing %v",
				holders, forgotten, request.Mode, request.Targets, request.Replace))
			made, diags := w.plan(text, request)
			if diags.HasErrors() {
				w.require(strings.Contains(diags.Error(), "cannot be replaced in part") && (request.Partial() || forgotten != ""), "%v", diags)
				continue
			}
			diags = w.apply(text, made)
			w.require(!diags.HasErrors(), "%v", diags)
			if forgotten != "" && record != nil && !slices.Contains(w.recorded(), record.ID()) {
				// Its last holder was forgotten, so it must still exist. It is now someone else's, and its name is given up.
				role, exists := w.cloud.objects[record.ID()]
				w.require(exists, "the forgotten %s was deleted", record.ID())
				delete(w.cloud.objects, record.ID())
				if position := slices.Index(roles, nameOf(role)); position >= 0 {
					generation++
					roles[position] = fmt.Sprint("role", generation)
				}
			}
			w.require(slices.Equal(w.recorded(), w.existing()), "state has %v, and %v exist", w.recorded(), w.existing())
		}
		w.converge(writeHolders(holders, ""), plan.Normal)
		w.converge("", plan.Destroy)
		w.require(len(w.existing()) == 0, "%v are left", w.existing())
	})
}
