package render

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/term"
	"berth/internal/engine/plan"
)

// Reminder is how often a pipe is told that a step is still going.
const Reminder = 10 * time.Second

// progress follows the steps of one apply.
type progress struct {
	*Human
	plan *plan.Plan

	mu      sync.Mutex
	running map[int]*runningStep
	ended   []bool
	// written counts the objects of each type that the plan creates or updates.
	written    map[string]int
	summarised time.Time
}

// fewWatched is how many objects of a type have their waits for health shown line by line. More share one line.
const fewWatched = 3

type runningStep struct {
	plan.Event
	began, reminded time.Time
	said            map[string]bool
	inCrowd         bool // It waits to be healthy, with too many others to be shown by itself.
}

// Progress implements View. A terminal gets a live area beneath the finished steps; a pipe gets plain lines.
func (h *Human) Progress(p *plan.Plan) (observe func(plan.Event), stop func()) {
	g := &progress{Human: h, plan: p, running: map[int]*runningStep{}, ended: make([]bool, len(p.Steps))}
	g.written, g.summarised = map[string]int{}, time.Now()
	for _, c := range p.Changes {
		if c.Action.Writes() {
			g.written[c.Addr.Type]++
		}
	}
	tick, period := g.remind, time.Second
	if columns, _ := h.size(); columns > 0 {
		h.mu.Lock()
		h.live = &liveArea{out: h.Out}
		h.mu.Unlock()
		tick, period = g.draw, 100*time.Millisecond
	}
	done, ticker := make(chan struct{}), time.NewTicker(period)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-ticker.C:
				tick()
			case <-done:
				return
			}
		}
	})
	return g.observe, func() {
		ticker.Stop()
		close(done)
		ticking.Wait()
		h.Print("")
	}
}

// Words gives the words for a step while it runs, and once it has.
func Words(e plan.Event) (doing, done string) {
	if e.Shared && e.Action == plan.Delete {
		return "releasing", "Released; other holders keep the object"
	} else if e.Shared {
		return "sharing", "Shares an object that already has a holder"
	}
	words := map[plan.Action][2]string{
		plan.Create: {"creating", "Creation complete"}, plan.Update: {"modifying", "Modifications complete"},
		plan.Delete: {"destroying", "Destruction complete"}, plan.Read: {"reading", "Read complete"}, plan.Forget: {"forgetting", "Forgotten"},
	}[e.Action]
	return words[0], words[1]
}

// Identifier gives the attribute that best tells an object, and its value, if it has one that may be shown.
func Identifier(object cty.Value) (name, value string) {
	if object == cty.NilVal || object.IsMarked() || object.IsNull() || !object.IsKnown() {
		return "", ""
	}
	for _, name := range []string{"id", "name"} {
		if object.Type().HasAttribute(name) {
			if v := object.GetAttr(name); !v.IsMarked() && v.IsKnown() && !v.IsNull() && v.Type() == cty.String {
				return name, v.AsString()
			}
		}
	}
	return "", ""
}

// Line is an event as a line of text, or nothing for one that needs none.
func Line(e plan.Event) string {
	doing, done := Words(e)
	id := ""
	if name, value := Identifier(e.Value); name != "" {
		id = " [" + name + "=" + value + "]"
	}
	switch at := e.Change.Addr; {
	case e.Kind == plan.Started && !e.Shared && e.Action != plan.Forget:
		return fmt.Sprintf("%s: %c%s...%s", at, doing[0]-'a'+'A', doing[1:], id)
	case e.Kind == plan.Waiting || e.Kind == plan.Watching:
		return fmt.Sprintf("%s: %s", at, e.Text)
	case e.Kind == plan.Output:
		return fmt.Sprintf("%s (local-exec): %s", at, e.Text)
	case e.Kind == plan.Finished && (e.Shared || e.Action == plan.Forget):
		return fmt.Sprintf("%s: %s%s", at, done, id)
	case e.Kind == plan.Finished:
		return fmt.Sprintf("%s: %s after %s%s", at, done, e.Elapsed.Truncate(time.Second), id)
	case e.Kind == plan.Failed:
		return fmt.Sprintf("%s: Failed after %s", at, e.Elapsed.Truncate(time.Second))
	}
	return ""
}

func (g *progress) observe(e plan.Event) {
	g.mu.Lock()
	defer g.mu.Unlock()
	quiet := false
	switch step := g.running[e.Step]; e.Kind {
	case plan.Started:
		g.running[e.Step] = &runningStep{Event: e, began: time.Now(), reminded: time.Now(), said: map[string]bool{}}
		quiet = g.live != nil
	case plan.Waiting, plan.Watching:
		quiet = e.Text == ""
		if step != nil {
			step.inCrowd = e.Kind == plan.Watching && g.written[e.Change.Addr.Type] > fewWatched
			quiet = quiet || step.said[e.Text] || step.inCrowd
			step.Text, step.said[e.Text] = e.Text, true
		}
	case plan.Finished, plan.Failed, plan.Skipped:
		delete(g.running, e.Step)
		g.ended[e.Step] = true
	}
	if line := term.Clean(g.Secrets.ScrubValue(Line(e))); line != "" && !quiet {
		if e.Kind == plan.Finished {
			line = g.Color.Bold(line)
		}
		g.Print(line + "\n")
	}
}

func (g *progress) remind() {
	g.mu.Lock()
	defer g.mu.Unlock()
	var crowd []*runningStep
	for _, index := range slices.Sorted(maps.Keys(g.running)) {
		switch step := g.running[index]; {
		case step.inCrowd:
			crowd = append(crowd, step)
		case time.Since(step.reminded) >= Reminder:
			step.reminded = step.reminded.Add(Reminder)
			doing, _ := Words(step.Event)
			g.Say("%s: Still %s... [%s elapsed] %s", step.Change.Addr, doing, time.Since(step.began).Truncate(time.Second), step.Text)
		}
	}
	if len(crowd) > 0 && time.Since(g.summarised) >= Reminder {
		g.summarised = time.Now()
		oldest := slices.MinFunc(crowd, func(a, b *runningStep) int { return a.began.Compare(b.began) })
		g.Say("Still waiting for %s to be healthy. The longest is %s [%s elapsed]: %s",
			Count(len(crowd), "service"), oldest.Change.Addr, time.Since(oldest.began).Truncate(time.Second), oldest.Text)
	}
}
