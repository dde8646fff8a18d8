package main

import (
	"slices"
	"time"

	"berth/internal/sandbox"
	"berth/internal/sandbox/cloud"
)

// roundTrips gives, for each kind of work, the longest chain of berth's calls that follow each other.
// It comes from a run so slow that only waiting for an answer can put one call after another, and with
// one service, so that no call waits for a connection or a batch. More services make the chain no longer.
func roundTrips(berth string) map[string]int {
	s := fleetStage(&sandbox.Options{Latency: 12 * latency}, 1)
	defer s.close()
	depths := map[string]int{}
	for _, w := range works {
		depths[w.name] = longestChain(s.run(berth, w.args...).calls)
	}
	return depths
}

// longestChain takes calls in the order in which they ended.
func longestChain(calls []sandbox.Call) (length int) {
	var free time.Time
	for _, call := range calls {
		if !call.Start.Before(free) {
			free, length = call.End, length+1
		}
	}
	return length
}

// rateFloor is the time that the busiest bucket needs for the calls that were served.
func rateFloor(calls []sandbox.Call) (floor time.Duration) {
	for _, service := range sandbox.Services() {
		type bucket struct {
			limit     int
			operation string
		}
		counts := map[bucket]int{}
		for _, call := range calls {
			i := slices.IndexFunc(service.Limits, func(limit cloud.Limit) bool { return limit.Covers(call.Operation) })
			if call.Service != service.Name || i < 0 || throttled(call) {
				continue
			}
			limit, key := service.Limits[i], bucket{limit: i}
			if limit.Each {
				key.operation = call.Operation
			}
			counts[key]++
			floor = max(floor, time.Duration(float64(counts[key]-limit.Burst)/limit.PerSecond*float64(time.Second)))
		}
	}
	return floor
}
