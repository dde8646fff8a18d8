package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"berth/internal/base/term"
	"berth/internal/engine/plan"
)

// liveArea is the lines at the bottom of a terminal that are drawn again and again.
type liveArea struct {
	out  io.Writer
	rows int
}

// show replaces the lines. With none, it erases the area.
func (l *liveArea) show(lines []string) {
	var text strings.Builder
	if l.rows > 0 {
		fmt.Fprintf(&text, "\x1b[%dA\r\x1b[J", l.rows)
	}
	for _, line := range lines {
		// With wrapping off, a long line stays one row, so the count of rows holds.
		text.WriteString("\x1b[?7l" + line + "\x1b[?7h\n")
	}
	l.rows = len(lines)
	_, _ = io.WriteString(l.out, text.String()) // There is nowhere to report that output failed.
}

func (g *progress) draw() {
	_, rows := g.size()
	lines := g.liveLines(min(max(rows-2, 2), 16), time.Now())
	g.Human.mu.Lock()
	defer g.Human.mu.Unlock()
	g.live.show(lines)
}

// liveLines shows the running steps with what they wait for, then the next ones with what holds them up.
func (g *progress) liveLines(room int, now time.Time) (lines []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := g.Color.Cyan(string(frames[now.UnixMilli()/100%int64(len(frames))]))
	for _, index := range slices.Sorted(maps.Keys(g.running)) {
		step := g.running[index]
		doing, _ := Words(step.Event)
		lines = append(lines, fmt.Sprintf("%s %s: %s, %s %s", spinner, term.Line(step.Change.Addr.String()), doing,
			now.Sub(step.began).Truncate(time.Second), g.Color.Yellow(term.Line(step.Text))))
	}
	total, done, blockers := 0, 0, map[int]int{}
	for index, step := range g.plan.Steps {
		switch {
		case step.Kind == plan.StepBarrier:
			continue
		case g.ended[index]:
			done++
		case g.running[index] == nil && len(lines) < room-1:
			if blocker := g.blocker(index, blockers); blocker >= 0 {
				line := fmt.Sprintf("· %s: waits for %s", g.plan.Changes[step.Change].Addr, g.running[blocker].Change.Addr)
				lines = append(lines, g.Color.Dim(term.Line(line)))
			}
		}
		total++
	}
	return append(lines[:min(len(lines), room-1)], g.Color.Dim(fmt.Sprintf("%d of %d steps done, %d running", done, total, len(g.running))))
}

// blocker finds a running step that a step waits for, directly or through barriers. It gives -1 if there is none.
func (g *progress) blocker(index int, known map[int]int) int {
	if found, seen := known[index]; seen {
		return found
	}
	found := -1
	for _, other := range g.plan.Steps[index].After {
		if g.running[other] != nil {
			found = other
		} else if g.plan.Steps[other].Kind == plan.StepBarrier {
			found = g.blocker(other, known)
		}
		if found >= 0 {
			break
		}
	}
	known[index] = found
	return found
}
