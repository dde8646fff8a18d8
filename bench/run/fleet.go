package main

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"berth/internal/sandbox"
	"berth/test/peers"
)

type work struct {
	name   string
	args   []string
	writes bool
}

var (
	validate   = work{"validate", []string{"validate"}, false}
	firstApply = work{"first apply", []string{"apply", "-auto-approve"}, true}
	quietPlan  = work{"no-change plan", []string{"plan", "-detailed-exitcode"}, false}
	blindPlan  = work{"plan, no refresh", []string{"plan", "-detailed-exitcode", "-refresh=false"}, false}
	destroy    = work{"destroy", []string{"destroy", "-auto-approve"}, true}

	works = []work{validate, firstApply, quietPlan, blindPlan, release("next"), destroy}
)

func release(tag string) work {
	return work{"one-image release", []string{"apply", "-auto-approve", "-var=image_tag=" + tag}, true}
}

func fleetStage(options *sandbox.Options, size int) *stage {
	s := newStage(options, "bench/fleet")
	s.env = []string{fmt.Sprint("TF_VAR_services=", size)}
	return s
}

// fleet is one size of the fleet on one kind of endpoint.
type fleet struct {
	size  int
	suite string
}

func (f fleet) String() string { return fmt.Sprintf("%d, %s", f.size, f.suite) }

func (f fleet) stage() *stage {
	if f.suite == "moto" {
		return fleetStage(nil, f.size)
	}
	// Before each run the sandbox's clock jumps ahead, so that it starts with full buckets.
	var ahead atomic.Int64
	s := fleetStage(&sandbox.Options{
		Latency: latency, RateLimits: f.suite == "limited", Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
	}, f.size)
	s.before = func() { ahead.Add(int64(2 * time.Minute)) }
	return s
}

func (w work) at(parallelism int) []string {
	return append(slices.Clip(w.args), fmt.Sprint("-parallelism=", parallelism))
}

// live takes berth through the fleet's life, with OpenTofu doing the same work on the same state
// at each point between the first apply and the destroy.
func (f fleet) live(t *table, berth string, roundTrips map[string]int) {
	s := f.stage()
	defer s.close()
	s.run(peers.Bin("tofu"), "init")
	for _, w := range works {
		ours := s.measure(w, berth, w.args)
		var floor time.Duration
		if f.suite != "moto" {
			floor = time.Duration(roundTrips[w.name]) * latency
		}
		if f.suite == "limited" {
			floor = max(floor, rateFloor(ours.calls))
		}
		t.addBerth(f.String(), w.name, ours, floor)
		switch w.name {
		case firstApply.name, destroy.name:
		case validate.name:
			t.addPeer(f.String(), w.name, peerDefault, s.measure(w, peers.Bin("tofu"), w.args))
		case quietPlan.name, blindPlan.name:
			for _, n := range numbers(*parallelism) {
				t.addPeer(f.String(), w.name, n, s.measure(w, peers.Bin("tofu"), w.at(n)))
			}
		default:
			for _, n := range applyParallelism() {
				t.addPeer(f.String(), w.name, n, s.run(peers.Bin("tofu"), release(fmt.Sprint("peer", n)).at(n)...))
			}
		}
	}
}

// livePeer has OpenTofu build and destroy a fleet of its own.
func (f fleet) livePeer(t *table, parallelism int) {
	s := f.stage()
	defer s.close()
	s.run(peers.Bin("tofu"), "init")
	for _, w := range []work{firstApply, destroy} {
		t.addPeer(f.String(), w.name, parallelism, s.run(peers.Bin("tofu"), w.at(parallelism)...))
	}
}

// mixed is the fleet of 20 with a few types that need plugins, the official AWS one among them.
func mixed(t *table, berth string) {
	s := fleet{20, "free"}.stage()
	defer s.close()
	s.write("mixed.tf", `resource "random_id" "it" { byte_length = 4 }
resource "tls_private_key" "it" { algorithm = "ED25519" }
data "aws_arn" "cluster" { arn = aws_ecs_cluster.main.arn }
data "aws_default_tags" "it" {}
`)
	s.run(peers.Bin("tofu"), "init")
	s.run(berth, "apply", "-auto-approve")
	t.addBerth("20, with plugins", quietPlan.name, s.measure(quietPlan, berth, quietPlan.args), 0)
	t.addPeer("20, with plugins", quietPlan.name, peerDefault, s.measure(quietPlan, peers.Bin("tofu"), quietPlan.args))
}
