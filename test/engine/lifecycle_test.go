package engine

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"berth/internal/engine/plan"
)

var seeds = flag.Int("seeds", 100, "how many seeds each property is tried with")

func eachSeed(t *testing.T, property func(*world, *rand.Rand)) {
	for seed := range *seeds {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { property(newWorld(t), rand.New(rand.NewPCG(uint64(seed), 1))) }) {
			return
		}
	}
}

type block struct {
	name               string
	count, kind, value int // A count of -1 is none.
	createFirst        bool
	pins, uses         []int // Positions of earlier blocks.
	byKey              bool
}

func randomBlock(random *rand.Rand, name string, earlier int) block {
	b := block{name: name, count: random.IntN(5) - 1, createFirst: random.IntN(4) == 0, byKey: random.IntN(2) == 0}
	for position := range earlier {
		switch random.IntN(5) {
		case 0:
			b.pins = append(b.pins, position)
		case 1:
			b.uses = append(b.uses, position)
		}
	}
	return b
}

// edit changes, removes or adds blocks, and sometimes swaps two, which turns dependencies round.
func edit(random *rand.Rand, blocks []block) []block {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		switch b := &blocks[i]; random.IntN(9) {
		case 0:
			b.kind++
		case 1:
			b.value++
		case 2:
			b.count = random.IntN(5) - 1
		case 3:
			*b = randomBlock(random, b.name, i)
		case 4:
			*b = randomBlock(random, fmt.Sprint(b.name, "x"), i)
		case 5:
			other := &blocks[random.IntN(len(blocks))]
			b.name, other.name = other.name, b.name
		}
	}
	return blocks
}

func write(blocks []block) string {
	var text strings.Builder
	for _, b := range blocks {
		references := func(positions []int) string {
			parts := []string{"[]"}
			for _, position := range positions {
				if other := blocks[position]; b.byKey && b.count >= 0 && other.count > 0 {
					parts = append(parts, fmt.Sprintf("[fake_thing.%s[count.index %% %d].id]", other.name, other.count))
				} else {
					parts = append(parts, "fake_thing."+other.name+"[*].id")
				}
			}
			return "concat(" + strings.Join(parts, ", ") + ")"
		}
		fmt.Fprintf(&text, "resource \"fake_thing\" %q {\n name = %[1]q\n kind = %d\n value = %d\n pins = %s\n uses = %s\n",
			b.name, b.kind, b.value, references(b.pins), references(b.uses))
		if b.count >= 0 {
			fmt.Fprintf(&text, " count = %d\n", b.count)
		}
		fmt.Fprintf(&text, " lifecycle { create_before_destroy = %t }\n}\n", b.createFirst)
	}
	return text.String()
}

func TestOrderHoldsNothingIsLostAndARerunConverges(t *testing.T) {
	eachSeed(t, func(w *world, random *rand.Rand) {
		var blocks []block
		for i := range 2 + random.IntN(5) {
			blocks = append(blocks, randomBlock(random, string(rune('a'+i)), i))
		}
		for range 4 {
			text := write(blocks)
			w.cloud.failing = map[string]failure{}
			for _, b := range blocks {
				if random.IntN(6) == 0 {
					w.cloud.failing[b.name] = failure(1 + random.IntN(2))
				}
			}
			w.story = append(w.story, text, fmt.Sprint("failing: ", w.cloud.failing))
			made, diags := w.plan(text, plan.Request{Mode: plan.Normal})
			w.require(!diags.HasErrors(), "%v", diags)
			for _, d := range w.apply(text, made) {
				w.require(d.Summary == "Injected", "%v", d)
			}
			w.require(slices.Equal(w.recorded(), w.existing()), "state has %v, and %v exist", w.recorded(), w.existing())
			if random.IntN(2) == 0 {
				w.converge(text, plan.Normal)
			}
			blocks = edit(random, blocks)
		}
		w.converge("", plan.Destroy)
		w.require(len(w.existing()) == 0, "%v are left", w.existing())
	})
}
