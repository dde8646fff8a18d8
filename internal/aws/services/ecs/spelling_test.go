package ecs_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/services/ecs"
	"berth/internal/sandbox"
)

// These tests draw a meaning, then spellings of it. Any spelling must plan nothing against what
// another spelling created or an import found, and any spelling of an edited meaning must plan a change.

const seeds, spellings = 12, 8

type dice struct{ *rand.Rand }

func eachSeed(t *testing.T, run func(a *account, d dice)) {
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			run(stage(t, sandbox.Options{}), dice{rand.New(rand.NewPCG(seed, 0))})
		})
	}
}

func quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

type members = map[string]any

func (d dice) shuffled(list []any) []any {
	d.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

// optional writes a member, or if it is at its default may leave it out or make it null.
func (d dice) optional(object members, name string, value, fallback any) {
	object[name] = value
	if fmt.Sprintf("%q", value) == fmt.Sprintf("%q", fallback) {
		object[name] = pick(d, value, nil)
		if d.IntN(2) == 0 {
			delete(object, name)
		}
	}
}

func (d dice) encode(value any) string {
	text, _ := json.MarshalIndent(value, pick(d, "", " "), pick(d, "", "  ", "\t"))
	return quote(pick(d, "", "\n") + string(text))
}

// imported takes the object's state from AWS alone, in AWS's spelling.
func (o *object) imported(id string) *object {
	found := o.object(o.kind.Names()[0])
	state, diags := o.kind.Import(o.ctx, o.env, id)
	o.must(diags)
	found.state = state
	return found
}

type container struct {
	image, protocol, label string
	port, interval, cpu    int
	essential, readOnly    bool
	swappiness             *int
	command                []string
	environment            map[string]string
}

func (d dice) containers(meaning map[string]container, awsvpc bool) string {
	var list []any
	for _, name := range slices.Sorted(maps.Keys(meaning)) {
		c := meaning[name]
		port, check, linux, variables := members{"containerPort": c.port}, members{"command": []string{"CMD", "true"}}, members{}, []any{}
		d.optional(port, "protocol", c.protocol, "tcp")
		d.optional(port, "hostPort", 0, 0)
		if awsvpc && d.IntN(2) == 0 {
			port["hostPort"] = c.port
		}
		d.optional(check, "interval", c.interval, 30)
		d.optional(check, "retries", 3, 3)
		d.optional(linux, "capabilities", members{"add": []any{}}, members{"add": []any{}})
		if c.swappiness != nil {
			linux["swappiness"] = *c.swappiness
		}
		for _, key := range slices.Sorted(maps.Keys(c.environment)) {
			variables = append(variables, members{pick(d, "name", "Name"): key, "value": c.environment[key]})
		}
		labels := members{}
		if c.label != "" {
			labels[c.label] = ""
		}
		object := members{"name": name, pick(d, "image", "Image"): c.image, "portMappings": []any{port}, "healthCheck": check}
		d.optional(object, "essential", c.essential, true)
		d.optional(object, "readonlyRootFilesystem", c.readOnly, false)
		d.optional(object, "cpu", c.cpu, 0)
		d.optional(object, "command", c.command, []any{})
		d.optional(object, "environment", d.shuffled(variables), []any{})
		d.optional(object, "dockerLabels", labels, members{})
		d.optional(object, "linuxParameters", linux, members{})
		d.optional(object, "mountPoints", []any{}, []any{})
		d.optional(object, "versionConsistency", "enabled", "enabled")
		list = append(list, object)
	}
	return d.encode(d.shuffled(list))
}

var containerEdits = map[string]func(*container){
	"image":          func(c *container) { c.image += "1" },
	"port":           func(c *container) { c.port++ },
	"protocol":       func(c *container) { c.protocol = map[string]string{"tcp": "udp", "udp": "tcp"}[c.protocol] },
	"interval":       func(c *container) { c.interval++ },
	"cpu":            func(c *container) { c.cpu++ },
	"essential":      func(c *container) { c.essential = !c.essential },
	"read only":      func(c *container) { c.readOnly = !c.readOnly },
	"zero swap":      func(c *container) { c.swappiness = new(0) },
	"empty label":    func(c *container) { c.label += "x" },
	"empty argument": func(c *container) { c.command = append(slices.Clone(c.command), "") },
	"argument order": func(c *container) { c.command = slices.Concat([]string{"b", "a"}, c.command[min(len(c.command), 2):]) },
	"empty variable": func(c *container) { c.environment["NEW"] = "" },
	"variable value": func(c *container) { c.environment["A"] += " " },
}

func TestContainerSpellings(t *testing.T) {
	eachSeed(t, func(a *account, d dice) {
		meaning, mode := map[string]container{}, pick(d, "awsvpc", "bridge")
		for i := range 1 + d.IntN(3) {
			meaning[fmt.Sprint("c", i)] = container{
				image: "example/app:1", port: 1000 * (i + 1), protocol: pick(d, "tcp", "udp"), interval: pick(d, 30, 10), cpu: pick(d, 0, 64),
				essential: i == 0 || d.IntN(2) == 0, readOnly: d.IntN(2) == 0, label: pick(d, "", "team"), command: pick(d, nil, []string{"a", "b"}),
				environment: pick(d, map[string]string{}, map[string]string{"A": "1", "B": "", "C": "${x}"}),
			}
		}
		spell := func(meaning map[string]container) string {
			modes := []string{`network_mode = "` + mode + `" ; `}
			if mode == "bridge" {
				modes = append(modes, "")
			}
			return fmt.Sprintf(`family = "drawn" ; %scpu = %q ; memory = %q ; container_definitions = %s`,
				pick(d, modes...), pick(d, "512", "0.5 vCPU", ".5 vcpu"), pick(d, "2048", "2 GB", "2GB"), d.containers(meaning, mode == "awsvpc"))
		}
		created := a.create("aws_ecs_task_definition", spell(meaning))
		for _, o := range []*object{created, created.imported(created.text("arn"))} {
			for range spellings {
				o.expect("nothing", spell(meaning))
			}
			for _, name := range slices.Sorted(maps.Keys(containerEdits)) {
				edited, which := maps.Clone(meaning), fmt.Sprint("c", d.IntN(len(meaning)))
				c := edited[which]
				c.environment = maps.Clone(c.environment)
				containerEdits[name](&c)
				edited[which] = c
				o.expect("replace", spell(edited))
			}
		}
	})
}

type statement struct {
	effect, sid, account, externalID string
	actions                          []string
}

// values spells a set: in any order, and without its brackets if it has one element.
func (d dice) values(values ...any) any {
	if len(values) == 1 && d.IntN(2) == 0 {
		return values[0]
	}
	return d.shuffled(values)
}

func (d dice) policy(meaning []statement) string {
	var statements []any
	for _, s := range meaning {
		var actions []any
		for _, action := range s.actions {
			actions = append(actions, action)
		}
		object := members{"Effect": s.effect, "Action": d.values(actions...),
			"Principal": members{"AWS": d.values(pick(d, s.account, "arn:aws:iam::"+s.account+":root"))}}
		if s.account == "" {
			object["Principal"] = "*"
		}
		if s.sid != "" || d.IntN(2) == 0 {
			object["Sid"] = s.sid
		}
		if s.externalID != "" {
			object["Condition"] = members{"StringEquals": members{"sts:ExternalId": d.values(s.externalID)}}
		} else if d.IntN(2) == 0 {
			object["Condition"] = members{}
		}
		statements = append(statements, object)
	}
	return d.encode(members{"Version": "2012-10-17", "Statement": d.values(statements...)})
}

var statementEdits = map[string]func(*statement){
	"effect":    func(s *statement) { s.effect = map[string]string{"Allow": "Deny", "Deny": "Allow"}[s.effect] },
	"sid":       func(s *statement) { s.sid += "X" },
	"account":   func(s *statement) { s.account = "999999999999" },
	"everyone":  func(s *statement) { s.account = "" },
	"condition": func(s *statement) { s.externalID += "x" },
	"action":    func(s *statement) { s.actions = append(slices.Clone(s.actions), "sts:SetContext") },
}

func TestPolicySpellings(t *testing.T) {
	eachSeed(t, func(a *account, d dice) {
		var meaning []statement
		for i := range 1 + d.IntN(3) {
			meaning = append(meaning, statement{
				effect: pick(d, "Allow", "Deny"), sid: pick(d, "", fmt.Sprint("S", i)), account: fmt.Sprint("11111111111", i), externalID: pick(d, "", "a b+c%"),
				actions: []string{"sts:AssumeRole", "sts:TagSession", "sts:SetSourceIdentity"}[:1+d.IntN(3)],
			})
		}
		spell := func(meaning []statement) string { return `name = "drawn" ; assume_role_policy = ` + d.policy(meaning) }
		created := a.create("aws_iam_role", spell(meaning))
		for _, o := range []*object{created, created.imported("drawn")} {
			for range spellings {
				o.expect("nothing", spell(meaning))
			}
			for _, name := range slices.Sorted(maps.Keys(statementEdits)) {
				edited := slices.Clone(meaning)
				statementEdits[name](&edited[d.IntN(len(edited))])
				o.expect("update", spell(edited))
			}
		}
	})
}

func TestReferenceSpellings(t *testing.T) {
	eachSeed(t, func(a *account, d dice) {
		const prefix = "arn:aws:ecs:us-west-2:123456789012:"
		role, _ := a.schedulerRole()
		a.register("app", "example/app:2")
		a.register("other", "example/other:1")
		spell := func(cluster, roleName, revision string) string {
			tasks := []string{revision, prefix + "task-definition/" + revision}
			if family := ecs.TaskRef(revision).Family(); revision != "app:1" {
				tasks = append(tasks, family, prefix+"task-definition/"+family)
			}
			return fmt.Sprintf(`name = "web" ; cluster = %q ; iam_role = %q ; task_definition = %q`, pick(d, cluster, prefix+"cluster/"+cluster),
				pick(d, "/ecs/"+roleName, strings.Replace(role.text("arn"), "scheduler", roleName, 1)), pick(d, tasks...)) + classic
		}
		runs, other := pick(d, "app:1", "app:2"), "app:1"
		if runs == other {
			other = "app:2"
		}
		created := a.create("aws_ecs_service", spell("main", "scheduler", runs))
		for _, o := range []*object{created, created.imported("main/web")} {
			for range spellings {
				o.expect("nothing", spell("main", "scheduler", runs))
				o.expect("update", spell("main", "scheduler", pick(d, other, "other:1")))
				o.expect("replace", spell("main2", "scheduler", runs))
				o.expect("replace", spell("main", "scheduler2", runs))
			}
		}
	})
}

func TestPrintableDisarmsText(t *testing.T) {
	if got, want := ecs.Printable("a\x1b[2J\u009bb\r\nc\u202e\n"), "a\ufffd[2J\ufffdb  c\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
