package render

import (
	"slices"
	"strings"
	"testing"
	"time"

	"berth/internal/engine/plan"
	"berth/internal/lang/addr"
	"berth/internal/lang/mark"
)

func TestTheLiveAreaSaysWhatEachStepWaitsFor(t *testing.T) {
	p := &plan.Plan{Steps: []plan.Step{{Kind: plan.StepCreate}, {Kind: plan.StepBarrier, After: []int{0}}, {Kind: plan.StepCreate, Change: 1, After: []int{1}}}}
	for _, text := range []string{"t.listener", "t.service"} {
		at, _ := addr.ParseInstance(text)
		p.Changes = append(p.Changes, &plan.Change{Addr: at.Current(), Action: plan.Create})
	}
	var out strings.Builder
	view := &Human{Out: &out, Secrets: &mark.Secrets{}, live: &liveArea{out: &out}}
	g := &progress{Human: view, plan: p, running: map[int]*runningStep{}, ended: make([]bool, 3)}
	event := plan.Event{Kind: plan.Started, Change: p.Changes[0], Action: plan.Create}
	g.observe(event)
	event.Kind, event.Text = plan.Waiting, "it is \x1b[2Jprovisioning"
	g.observe(event)

	lines := g.liveLines(10, g.running[0].began.Add(3*time.Second))
	_, lines[0], _ = strings.Cut(lines[0], " ")
	want := []string{`t.listener: creating, 3s it is \u001b[2Jprovisioning`, "· t.service: waits for t.listener", "0 of 2 steps done, 1 running"}
	if !slices.Equal(lines, want) || strings.Contains(out.String(), "\x1b[2J") {
		t.Errorf("got %q after %q", lines, out.String())
	}
}
