package ecs_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/catalog"
	"berth/internal/aws/native"
	"berth/internal/aws/session"
	"berth/internal/provider"
	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

// account drives native types against a sandbox as the engine would, holding them to the provider contract.
type account struct {
	t      *testing.T
	server *sandboxtest.Sandbox
	env    native.Env
	ctx    context.Context
	// The account's time passes only while a call says that it waits, so a busy machine changes nothing.
	clock sandboxtest.Clock
	said  []string
	wait  bool
}

func open(t *testing.T, options sandbox.Options) *account {
	a := &account{t: t}
	options.Now = a.clock.Now
	a.server = sandboxtest.Start(t, options)
	a.newRun()
	a.ctx = provider.WithRun(t.Context(), provider.Run{Status: func(status string) {
		a.said = append(a.said, status)
		a.clock.Advance(20 * time.Millisecond)
	}})
	return a
}

func (a *account) newRun() {
	s, err := session.Open(a.t.Context(), session.Settings{}, session.Options{Sandbox: a.server.URL, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		a.t.Fatal(err)
	}
	a.env = native.Env{Session: s, Tags: &s.Tags}
}

// outside makes a call as someone else would.
func (a *account) outside(service, operation, input string, args ...any) string {
	a.t.Helper()
	out, err := a.server.Invoke("", service, operation, fmt.Appendf(nil, input, args...))
	if err != nil {
		a.t.Fatal(err)
	}
	return string(out)
}

func (a *account) register(family, image string) {
	a.outside("ecs", "RegisterTaskDefinition", `{"Family": %q, "ContainerDefinitions": [{"Name": "app", "Image": %q, "Memory": 64,
		"PortMappings": [{"ContainerPort": 80}],
		"LogConfiguration": {"LogDriver": "awslogs", "Options": {"awslogs-group": "app", "awslogs-region": "us-west-2",
		"awslogs-stream-prefix": "ecs", "awslogs-create-group": "true"}}}]}`, family, image)
}

type described struct {
	TaskDefinition string
	DesiredCount   int
	RunningCount   int
	Status         string
	Deployments    []struct{ Id string }
}

func (a *account) describe(name string) described {
	var out struct{ Services []described }
	if err := json.Unmarshal([]byte(a.outside("ecs", "DescribeServices", `{"Cluster": "main", "Services": [%q]}`, name)), &out); err != nil {
		a.t.Fatal(err)
	}
	return out.Services[0]
}

func (a *account) calls(operation string) (n int) {
	for _, call := range a.server.Calls() {
		if call.Operation == operation {
			n++
		}
	}
	return n
}

func (a *account) reported(fragment string) bool {
	return slices.ContainsFunc(a.said, func(status string) bool { return strings.Contains(status, fragment) })
}

// object is one resource and its state.
type object struct {
	*account
	kind  native.Managed
	state provider.Object
}

func (a *account) object(typeName string) *object {
	for _, t := range catalog.Native {
		if kind, ok := t.(native.Managed); ok && kind.Names()[0] == typeName {
			return &object{a, kind, provider.Object{Value: kind.Schema().Block.Null()}}
		}
	}
	panic("no type " + typeName)
}

func (a *account) create(typeName, body string) *object {
	a.t.Helper()
	o := a.object(typeName)
	o.apply(body)
	return o
}

func (o *object) must(diags hcl.Diagnostics) {
	o.t.Helper()
	if diags.HasErrors() {
		o.t.Fatal(diags)
	}
}

func (o *object) text(attribute string) string { return o.state.Value.GetAttr(attribute).AsString() }

func (o *object) config(body string) cty.Value {
	o.t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(strings.ReplaceAll(body, " ; ", "\n")+"\n"), "test.tf", hcl.InitialPos)
	o.must(diags)
	config, diags := o.kind.Schema().Block.Decode(file.Body, nil)
	o.must(diags)
	return config
}

func (o *object) refresh() (warned bool) {
	o.t.Helper()
	var diags hcl.Diagnostics
	if !o.state.Value.IsNull() {
		o.state, diags = o.kind.Read(o.ctx, o.env, o.state)
		o.must(diags)
	}
	return len(diags) > 0
}

func (o *object) propose(config cty.Value) (planned provider.Planned, action string) {
	o.t.Helper()
	o.must(o.kind.Validate(config))
	planned, diags := o.kind.Plan(o.env, provider.PlanRequest{Prior: o.state, Config: config})
	o.must(diags)
	for _, breach := range o.kind.Schema().Block.CheckPlan(o.state.Value, config, planned.Value) {
		o.t.Fatalf("the plan breaks the contract: %#v", breach)
	}
	switch {
	case o.state.Value.IsNull():
		return planned, "create"
	case len(planned.Replace) > 0:
		return planned, "replace"
	case planned.Value.RawEquals(o.state.Value):
		return planned, "nothing"
	}
	return planned, "update"
}

// expect refreshes and plans. In a body, " ; " stands for a line break.
func (o *object) expect(want, body string) {
	o.t.Helper()
	o.refresh()
	if planned, got := o.propose(o.config(body)); got != want {
		o.t.Fatalf("planned %s (changing %v), want %s, for: %s", got, o.kind.Model().Changed(o.state.Value, planned.Value), want, body)
	}
}

// try plans without a refresh, and applies a create or an update.
func (o *object) try(body string) hcl.Diagnostics {
	o.t.Helper()
	config := o.config(body)
	planned, action := o.propose(config)
	if action != "create" && action != "update" {
		o.t.Fatalf("planned %s for: %s", action, body)
	}
	waits := o.wait || strings.Contains(body, "wait_for_steady_state = true")
	var diags hcl.Diagnostics
	o.state, diags = o.kind.Apply(o.ctx, o.env, provider.ApplyRequest{
		Prior: o.state.Value, Planned: planned.Object, Config: config, Awaited: waits, Token: strings.ReplaceAll(uuid.NewString(), "-", ""),
	})
	if waits && !diags.HasErrors() {
		o.state, diags = o.kind.Await(o.ctx, o.env, provider.AwaitRequest{Object: o.state, Created: action == "create"})
	}
	if breaches := o.kind.Schema().Block.CheckCompatible(planned.Value, o.state.Value); !diags.HasErrors() && len(breaches) > 0 {
		o.t.Fatalf("the result breaks the plan: %#v", breaches)
	}
	return diags
}

// apply ends with a quiet plan.
func (o *object) apply(body string) {
	o.t.Helper()
	o.refresh()
	o.must(o.try(body))
	o.expect("nothing", body)
}

func (o *object) destroy() {
	o.t.Helper()
	none := o.kind.Schema().Block.Null()
	_, diags := o.kind.Apply(o.ctx, o.env, provider.ApplyRequest{Prior: o.state.Value, Planned: provider.Object{Value: none}, Config: none})
	o.must(diags)
}

func wantError(t *testing.T, diags hcl.Diagnostics, fragments ...string) {
	t.Helper()
	if !diags.HasErrors() {
		t.Fatalf("there was no error, want one with %q", fragments)
	}
	for _, fragment := range fragments {
		if !strings.Contains(diags.Error(), fragment) {
			t.Errorf("the error lacks %q:\n%s", fragment, diags)
		}
	}
}
