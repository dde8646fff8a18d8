package plugin_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"berth/internal/base/diag"
	"berth/internal/base/environ"
	"berth/internal/lang/addr"
	"berth/internal/lang/mark"
	"berth/internal/provider"
	"berth/internal/provider/plugin"
)

// diary is the file in which the fake notes what happens to it.
type diary string

func newDiary(t *testing.T) diary { return diary(filepath.Join(t.TempDir(), "diary")) }

func (d diary) entries(prefix string) (found []string) {
	content, _ := os.ReadFile(string(d))
	for line := range strings.Lines(string(content)) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			found = append(found, strings.TrimSpace(rest))
		}
	}
	return found
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("it never happened that %s", what)
			return
		}
	}
}

func fakeOptions(role string, d diary) plugin.Options {
	return plugin.Options{
		Provider: addr.Provider{Namespace: "test", Type: "fake"},
		Locate:   func() (string, string, error) { return os.Args[0], "h1:fake", nil },
		Env:      environ.Env{Vars: []string{roleVariable + "=" + role, diaryVariable + "=" + string(d)}},
	}
}

func open(t *testing.T, opts plugin.Options) provider.Provider {
	p := plugin.New(opts)
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func must[T any](value T, diags hcl.Diagnostics) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		return value
	}
}

func configuredFake(t *testing.T) (provider.Client, diary) {
	d := newDiary(t)
	return must(open(t, fakeOptions("plugin", d)).Configure(t.Context(), labelled("")))(t), d
}

func wantObject(t *testing.T, got provider.Object, value cty.Value, private string) {
	t.Helper()
	if !got.Value.RawEquals(value) || string(got.Private) != private {
		t.Errorf("got %#v with %q\nwant %#v with %q", got.Value, got.Private, value, private)
	}
}

func wantError(t *testing.T, diags hcl.Diagnostics, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !diags.HasErrors() || !strings.Contains(diags[0].Error(), part) {
			t.Errorf("got %v, want an error with %q", diags, part)
		}
	}
}

var one = cty.StringVal("1")

func TestPrivateDataPassesThroughEveryCall(t *testing.T) {
	client, _ := configuredFake(t)
	ctx, found, renamed := t.Context(), thing(one, "found"), thing(one, "renamed")
	imported := must(client.Import(ctx, "fake_thing", "1"))(t)
	read := must(client.Read(ctx, "fake_thing", imported))(t)
	planned := must(client.Plan(ctx, provider.PlanRequest{Type: "fake_thing", Prior: read, Config: renamed}))(t)
	if len(planned.Replace) != 1 || mark.PathString(planned.Replace[0]) != "name" {
		t.Errorf("replace: %#v", planned.Replace)
	}
	applied := must(client.Apply(ctx, provider.ApplyRequest{Type: "fake_thing", Prior: found, Planned: planned.Object, Config: renamed}))(t)
	wantObject(t, applied, renamed, "imported read planned applied")

	null := cty.NullVal(thingType)
	wantObject(t, must(client.Plan(ctx, provider.PlanRequest{Type: "fake_thing", Prior: imported, Config: null}))(t).Object, null, "imported planned")
	moved := must(client.Move(ctx, provider.MoveRequest{
		FromProvider: "a/b/c", FromType: "c_old", Type: "fake_thing", Private: []byte("kept"), Stored: provider.Stored{Version: 7, JSON: []byte("{}")},
	}))(t)
	wantObject(t, moved, thing(one, "a/b/c c_old v7 {}"), "kept")
}

func TestUpgrade(t *testing.T) {
	client, _ := configuredFake(t)
	for want, stored := range map[string]provider.Stored{"v1 {}": {Version: 1, JSON: []byte("{}")}, "v0 flat": {Flat: map[string]string{"title": "flat"}}} {
		if got := must(client.Upgrade(t.Context(), "fake_thing", stored))(t); !got.Value.RawEquals(thing(one, want)) {
			t.Errorf("got %#v, want the name %q", got.Value, want)
		}
	}
	_, diags := client.Upgrade(t.Context(), "fake_thing", provider.Stored{Version: 3, JSON: []byte("{}")})
	wantError(t, diags, "newer provider version")
}

func TestOnlyANullAnswerMeansGone(t *testing.T) {
	client, _ := configuredFake(t)
	wantObject(t, must(client.Read(t.Context(), "fake_thing", provider.Object{Value: thing(one, "gone")}))(t), cty.NullVal(thingType), "")
	for _, name := range []string{"silent", "garbled"} {
		read, diags := client.Read(t.Context(), "fake_thing", provider.Object{Value: thing(one, name), Private: []byte("kept")})
		wantError(t, diags, "bug in the plugin")
		wantObject(t, read, thing(one, name), "kept")
	}
}

func TestDiagnosticsNameTheirAttribute(t *testing.T) {
	diags := open(t, fakeOptions("plugin", newDiary(t))).Validate(t.Context(), addr.Managed, "fake_thing", thing(cty.UnknownVal(cty.String), "a"))
	if len(diags) != 1 || diags.HasErrors() || mark.PathString(diag.NotesOf(diags[0]).Path) != "rules[0].port" {
		t.Errorf("got %v", diags)
	}
}

func TestEachConfigurationHasItsOwnProcess(t *testing.T) {
	d := newDiary(t)
	p := open(t, fakeOptions("plugin", d))
	clients := map[string]provider.Client{}
	for _, label := range []string{"east", "west"} {
		clients[label] = must(p.Configure(t.Context(), labelled(label)))(t)
	}
	for label, client := range clients {
		if got := must(client.ReadData(t.Context(), "fake_label", labelled("")))(t); !got.RawEquals(labelled(label)) {
			t.Errorf("%s read %#v", label, got)
		}
	}
	if starts := d.entries("start"); len(starts) != 2 {
		t.Errorf("started %v", starts)
	}
}

func TestACachedSchemaNeedsNoProcess(t *testing.T) {
	d := newDiary(t)
	opts := fakeOptions("plugin", d)
	opts.CacheDir = t.TempDir()
	check := func(wantStarts int) provider.Provider {
		t.Helper()
		p := open(t, opts)
		shape, err := p.Schema(t.Context(), addr.Managed, "fake_thing")
		if err != nil || shape.Version != 2 || !shape.Block.Type().Equals(thingType) || !shape.Block.Attributes["rules"].Nested.Object.Attributes["port"].Sensitive {
			t.Fatalf("got %+v, %v", shape, err)
		}
		if starts := d.entries("start"); len(starts) != wantStarts {
			t.Errorf("started %v, want %d", starts, wantStarts)
		}
		return p
	}
	check(1)
	cached := check(1)
	if _, err := cached.Schema(t.Context(), addr.Data, "fake_thing"); !errors.Is(err, provider.ErrUnknownType) {
		t.Errorf("for a type that it lacks: %v", err)
	}
	must(cached.Configure(t.Context(), labelled("")))(t)
	if len(d.entries("schema")) != 2 {
		t.Error("a plugin that does not call the schema call optional must still get it")
	}

	files, _ := filepath.Glob(filepath.Join(opts.CacheDir, "*"))
	content, _ := os.ReadFile(files[0])
	if err := os.WriteFile(files[0], content[:len(content)-3], 0o600); err != nil {
		t.Fatal(err)
	}
	check(3)
	check(3)
	opts.Locate = func() (string, string, error) { return os.Args[0], "h1:another", nil }
	check(4)
}

func TestNothingStartsUntilItIsNeeded(t *testing.T) {
	missing := errors.New("not installed")
	located := 0
	opts := plugin.Options{Locate: func() (string, string, error) { located++; return "", "", missing }}
	if err := plugin.New(opts).Close(); err != nil || located != 0 {
		t.Errorf("closing gave %v after %d searches", err, located)
	}
	if _, err := open(t, opts).ConfigSchema(t.Context()); !errors.Is(err, missing) {
		t.Errorf("got %v", err)
	}
}

func TestACrashShowsTheOutputAndKeepsTheObject(t *testing.T) {
	client, _ := configuredFake(t)
	prior := thing(one, "before")
	request := provider.ApplyRequest{Type: "fake_thing", Prior: prior, Planned: provider.Object{Value: thing(one, "crash"), Private: []byte("kept")}}
	for range 2 {
		object, diags := client.Apply(t.Context(), request)
		wantError(t, diags, "test/fake crashed", "panic: the fake gave up", "ApplyResourceChange")
		wantObject(t, object, prior, "kept")
	}
}

func TestAPluginThatCannotStartShowsItsOutput(t *testing.T) {
	_, diags := open(t, fakeOptions("broken", newDiary(t))).Configure(t.Context(), labelled(""))
	wantError(t, diags, "did not start", "missing library libfake")
}

func TestStopReachesThePluginAndKeepsWhatItMade(t *testing.T) {
	client, d := configuredFake(t)
	stop := make(chan struct{})
	go func() {
		eventually(t, "the call began", func() bool { return d.entries("waiting") != nil })
		close(stop)
	}()
	ctx := provider.WithRun(t.Context(), provider.Run{Stop: stop})
	request := provider.ApplyRequest{Type: "fake_thing", Prior: cty.NullVal(thingType), Planned: provider.Object{Value: thing(cty.UnknownVal(cty.String), "slow")}}
	object, diags := client.Apply(ctx, request)
	wantError(t, diags, "Stopped half way")
	wantObject(t, object, thing(one, "slow"), " applied")

	object, diags = client.Apply(ctx, request)
	wantError(t, diags, "Interrupted")
	wantObject(t, object, cty.NullVal(thingType), "")
}

func TestAnEphemeralResourceIsRenewedAndClosed(t *testing.T) {
	client, d := configuredFake(t)
	opened := must(client.Open(t.Context(), "fake_lease", labelled("")))(t)
	eventually(t, "it was renewed", func() bool { return d.entries("renew first") != nil })
	diags := append(opened.Close(t.Context()), opened.Close(t.Context())...)
	if closes := d.entries("close"); diags != nil || len(closes) != 1 || closes[0] != "second" || !opened.Value.RawEquals(labelled("secret")) {
		t.Errorf("got %#v, closed with %v, %v", opened.Value, closes, diags)
	}
}

func TestFunctions(t *testing.T) {
	shout, err := open(t, fakeOptions("plugin", newDiary(t))).Function(t.Context(), "shout")
	if err != nil {
		t.Fatal(err)
	}
	got, err := shout.Proxy()(cty.StringVal("a"), cty.StringVal("b").Mark(mark.Sensitive))
	if err != nil || !got.RawEquals(cty.StringVal("A B").Mark(mark.Sensitive)) {
		t.Errorf("got %#v, %v", got, err)
	}
	if got, err = shout.Proxy()(cty.UnknownVal(cty.String)); err != nil || got.IsKnown() {
		t.Errorf("of an unknown: %#v, %v", got, err)
	}
	_, err = shout.Proxy()(one, cty.StringVal(""))
	if about, ok := errors.AsType[function.ArgError](err); !ok || about.Index != 1 || err.Error() != "say something" {
		t.Errorf("got %#v", err)
	}
}

func hostForEver() {
	d := diary(os.Getenv(diaryVariable))
	if _, diags := plugin.New(fakeOptions("plugin", d)).Configure(context.Background(), labelled("")); diags == nil {
		note("configured")
		_, _ = os.Stdin.Read(make([]byte, 1))
	}
}
