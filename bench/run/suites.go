package main

import (
	"fmt"
	"slices"
	"time"

	"berth/internal/peers"
	"berth/internal/sandbox"
)

type work struct {
	name   string
	args   []string
	writes bool
}

var works = []work{
	{"validate", []string{"validate"}, false},
	{"first apply", []string{"apply", "-auto-approve"}, true},
	{"no-change plan", []string{"plan", "-detailed-exitcode"}, false},
	{"plan, no refresh", []string{"plan", "-detailed-exitcode", "-refresh=false"}, false},
	{"one-image release", []string{"apply", "-auto-approve", "-var=image_tag=next"}, true},
	{"destroy", []string{"destroy", "-auto-approve"}, true},
}

func fleetStage(options *sandbox.Options, size int) *stage {
	s := newStage(options, "bench/fleet")
	s.env = []string{fmt.Sprint("TF_VAR_services=", size)}
	return s
}

// fleet takes berth through the fleet's life, with OpenTofu reading the same state at each point, and then OpenTofu through its own.
func fleet(berth, suite string, size int, depths map[string]int) {
	// Before each run the sandbox's clock jumps ahead, so that it starts with full buckets.
	clock := &jumpingClock{}
	options := &sandbox.Options{Latency: latency, RateLimits: suite == "limited", Now: clock.now}
	if suite == "moto" {
		options = nil
	}
	s, tofu, setting := fleetStage(options, size), peers.Bin("tofu"), fmt.Sprintf("%d, %s", size, suite)
	defer s.close()
	run := func(binary string, args ...string) sample {
		clock.jump()
		return s.run(binary, args...)
	}
	run(tofu, "init")
	ours, theirs := map[string]sample{}, map[string][]sample{}
	peer := func(w work, n int) {
		args := w.args
		if w.name != "validate" {
			args = append(slices.Clip(args), fmt.Sprint("-parallelism=", n))
		} else if len(theirs[w.name]) > 0 {
			return
		}
		theirs[w.name] = append(theirs[w.name], run(tofu, args...))
	}
	for _, w := range works {
		ours[w.name] = run(berth, w.args...)
		for _, n := range numbers(*parallelism) {
			if !w.writes {
				peer(w, n)
			}
		}
	}
	for _, n := range numbers(*parallelism) {
		for _, w := range works {
			if w.writes && *peerWrites {
				peer(w, n)
			}
		}
	}
	for _, w := range works {
		var floor time.Duration
		if suite != "moto" {
			floor = time.Duration(depths[w.name]) * latency
		}
		if suite == "limited" {
			floor = max(floor, rateFloor(ours[w.name].calls))
		}
		report(setting, w.name, "berth", ours[w.name], floor, sample{})
		reportPeer(setting, w.name, theirs[w.name], ours[w.name])
	}
}

func reportPeer(setting, work string, samples []sample, berth sample) {
	best := 0
	for i, s := range samples {
		if s.wall < samples[best].wall {
			best = i
		}
	}
	if len(samples) > 0 {
		report(setting, work, "OpenTofu", samples[0], 0, berth)
	}
	if best > 0 {
		report(setting, work, fmt.Sprint("OpenTofu at ", numbers(*parallelism)[best]), samples[best], 0, berth)
	}
}

// mixed is the fleet of 20 with a few types that need plugins, the official AWS one among them.
func mixed(berth string) {
	s := fleetStage(&sandbox.Options{Latency: latency}, 20)
	defer s.close()
	s.write("mixed.tf", `resource "random_id" "it" { byte_length = 4 }
resource "tls_private_key" "it" { algorithm = "ED25519" }
data "aws_arn" "cluster" { arn = aws_ecs_cluster.main.arn }
data "aws_default_tags" "it" {}
`)
	s.run(peers.Bin("tofu"), "init")
	s.run(berth, "apply", "-auto-approve")
	ours := s.run(berth, "plan", "-detailed-exitcode")
	report("20, with plugins", "no-change plan", "berth", ours, 0, sample{})
	report("20, with plugins", "no-change plan", "OpenTofu", s.run(peers.Bin("tofu"), "plan", "-detailed-exitcode"), 0, ours)
}

var layouts = []struct{ name, root, module string }{
	{"flat", `variable "n" {}
locals { keys = toset(flatten([for a in range(var.n / 1000) : [for b in range(500) : "${a}-${b}"]])) }
resource "terraform_data" "first" {
  for_each = local.keys
  input    = each.key
}
resource "terraform_data" "second" {
  for_each = local.keys
  input    = terraform_data.first[each.key].output
}`, ""},
	{"modules", `variable "n" {}
module "first" {
  source = "./module"
  count  = var.n / 2
  text   = count.index
}
module "second" {
  source = "./module"
  count  = var.n / 2
  text   = module.first[count.index].text
}`, `variable "text" {}
resource "terraform_data" "it" { input = var.text }
output "text" { value = terraform_data.it.output }`},
	{"inferred edges", `variable "n" {}
module "app" {
  source = "./module"
  count  = var.n / 2
  name   = "app${count.index}"
}`, `variable "name" {}
resource "aws_cloudwatch_log_group" "it" { name = var.name }
resource "aws_cloudwatch_log_stream" "it" {
  name           = "main"
  log_group_name = var.name
}`},
}

func scale(berth string) {
	for _, layout := range layouts {
		for _, n := range []int{1000, 10_000} {
			setting, ours := fmt.Sprintf("%d instances, %s", n, layout.name), map[string]sample{}
			for _, tool := range []string{berth, peers.Bin("tofu")} {
				if tool != berth && (n > 1000 || layout.name != "flat") {
					continue
				}
				s := newStage(&sandbox.Options{}, "")
				s.env = []string{fmt.Sprint("TF_VAR_n=", n)}
				s.write("main.tf", layout.root)
				s.write("module/main.tf", layout.module)
				for _, w := range works[1:3] {
					if result := s.run(tool, w.args...); tool == berth {
						ours[w.name] = result
						report(setting, w.name, "berth", result, 0, sample{})
					} else {
						report(setting, w.name, "OpenTofu", result, 0, ours[w.name])
					}
				}
				s.close()
			}
		}
	}
}
