package main

import (
	"fmt"

	"berth/internal/sandbox"
	"berth/test/peers"
)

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

// scale applies and plans thousands of instances. OpenTofu gets only the smallest, since it grows quadratically.
func scale(t *table, berth string) {
	for _, layout := range layouts {
		for _, n := range []int{1000, 10_000} {
			setting := fmt.Sprintf("%d, %s", n, layout.name)
			live := func(binary string, add func(work string, result sample)) {
				s := newStage(&sandbox.Options{}, "")
				defer s.close()
				s.env = []string{fmt.Sprint("TF_VAR_n=", n)}
				s.write("main.tf", layout.root)
				s.write("module/main.tf", layout.module)
				for _, w := range []work{firstApply, quietPlan} {
					add(w.name, s.measure(w, binary, w.args))
				}
			}
			live(berth, func(work string, result sample) { t.addBerth(setting, work, result, 0) })
			if n == 1000 && layout.name == "flat" {
				live(peers.Bin("tofu"), func(work string, result sample) { t.addPeer(setting, work, peerDefault, result) })
			}
		}
	}
}
