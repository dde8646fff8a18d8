package notice

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestAnOutageIsToldBrieflyAndWholly(t *testing.T) {
	var lines []string
	board, now := NewBoard(func(line string) { lines = append(lines, line) }), time.Now()
	board.now = func() time.Time { return now }
	failFor := func(length time.Duration) {
		for end := now.Add(length); now.Before(end); now = now.Add(100 * time.Millisecond) {
			for operation := range 8 {
				board.Retrying(fmt.Sprint("operation ", operation), "no answer")
			}
		}
	}
	failFor(time.Second)
	if len(lines) != burst || lines[0] != "Retrying operation 0: no answer" {
		t.Fatalf("after a second: %q", lines)
	}
	failFor(20 * time.Second)
	if len(lines) != 8 || len(slices.Compact(slices.Sorted(slices.Values(lines)))) != 8 {
		t.Fatalf("want each operation once, got %q", lines)
	}
	failFor(20 * time.Second)
	if len(lines) != 16 {
		t.Fatalf("want one reminder of each, got %q", lines)
	}
}
