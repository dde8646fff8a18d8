package apply

import (
	"fmt"
	"slices"
	"testing"

	"berth/internal/engine/plan"
)

func TestOnlyStepsThatNeedHealthWaitForIt(t *testing.T) {
	const service, target, cleanUp = 0, 1, 2
	steps := []plan.Step{service: {}, target: {After: []int{service}}, cleanUp: {After: []int{target}, NeedsHealth: true}}
	for _, healthy := range []bool{true, false} {
		var started []string
		order := startSchedule(steps, func(index int, blocked bool) { started = append(started, fmt.Sprint(index, blocked)) })
		order.recorded(service, true)
		order.end(target, true)
		if want := []string{"0 false", "1 false"}; !slices.Equal(started, want) {
			t.Fatalf("before the service is healthy, %q have started, want %q", started, want)
		}
		order.end(service, healthy)
		if got, want := started[2:], []string{fmt.Sprint(cleanUp, !healthy)}; !slices.Equal(got, want) {
			t.Errorf("once the wait has ended, %q start, want %q", got, want)
		}
	}
}
