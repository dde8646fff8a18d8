package plugin_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"berth/internal/base/diag"
	"berth/internal/base/environ"
	"berth/internal/lang/addr"
	"berth/internal/lang/mark"
	"berth/internal/lang/schema"
	"berth/internal/provider"
	"berth/internal/provider/plugin"
	"berth/test/peers"
)

type attrs = map[string]cty.Value

func official(t *testing.T, name string) provider.Provider {
	executable := peers.Plugin(t, name)
	return open(t, plugin.Options{
		Provider: addr.ImpliedProvider(name), Env: environ.Env{Vars: peers.Env(peers.Nowhere)},
		Locate: func() (string, string, error) { return executable, "", nil },
	})
}

func configure(t *testing.T, p provider.Provider) provider.Client {
	shape, err := p.ConfigSchema(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	must(0, p.ValidateConfig(t.Context(), shape.Empty()))(t)
	return must(p.Configure(t.Context(), shape.Empty()))(t)
}

func configOf(t *testing.T, p provider.Provider, mode addr.Mode, typeName string, arguments attrs) (*schema.Resource, cty.Value) {
	shape, err := p.Schema(t.Context(), mode, typeName)
	if err != nil {
		t.Fatal(err)
	}
	config, err := shape.Block.Conform(cty.ObjectVal(arguments))
	if err != nil {
		t.Fatal(err)
	}
	return shape, config
}

func TestOfficialResourcesLiveTheirWholeLife(t *testing.T) {
	triggers := func(text string) attrs { return attrs{"triggers": cty.MapVal(attrs{"a": cty.StringVal(text)})} }
	for typeName, edits := range map[string][2]attrs{
		"null_resource":   {triggers("x"), triggers("y")},
		"random_password": {{"length": cty.NumberIntVal(8)}, {"length": cty.NumberIntVal(9)}},
		"tls_private_key": {{"algorithm": cty.StringVal("ED25519")}, {"algorithm": cty.StringVal("ECDSA")}},
	} {
		t.Run(typeName, func(t *testing.T) {
			name, _, _ := strings.Cut(typeName, "_")
			p, ctx := official(t, name), t.Context()
			client := configure(t, p)
			shape, config := configOf(t, p, addr.Managed, typeName, edits[0])
			must(0, p.Validate(ctx, addr.Managed, typeName, config))(t)
			null := shape.Block.Null()
			plan := func(prior provider.Object, config cty.Value) provider.Planned {
				return must(client.Plan(ctx, provider.PlanRequest{Type: typeName, Prior: prior, Config: config}))(t)
			}

			planned := plan(provider.Object{Value: null}, config)
			created := must(client.Apply(ctx, provider.ApplyRequest{Type: typeName, Prior: null, Planned: planned.Object, Config: config}))(t)
			faults := append(shape.Block.CheckPlan(null, config, planned.Value), shape.Block.CheckCompatible(planned.Value, created.Value)...)
			if faults != nil || planned.Value.IsWhollyKnown() || !created.Value.IsWhollyKnown() {
				t.Fatalf("planned %#v, created %#v: %v", planned.Value, created.Value, faults)
			}
			stored, _ := ctyjson.Marshal(created.Value, shape.Block.Type())
			upgraded := must(client.Upgrade(ctx, typeName, provider.Stored{Version: shape.Version, JSON: stored}))(t)
			read := must(client.Read(ctx, typeName, provider.Object{Value: upgraded.Value, Private: created.Private}))(t)
			if again := plan(read, config); !again.Value.RawEquals(created.Value) || again.Replace != nil {
				t.Errorf("a second plan is not empty: %#v", again)
			}
			if _, edited := configOf(t, p, addr.Managed, typeName, edits[1]); len(plan(read, edited).Replace) != 1 {
				t.Error("the edit must replace the object")
			}
			deleted := must(client.Apply(ctx, provider.ApplyRequest{Type: typeName, Prior: read.Value, Planned: plan(read, null).Object, Config: null}))(t)
			if !deleted.Value.IsNull() {
				t.Errorf("after delete: %#v", deleted.Value)
			}
		})
	}
}

func TestOfficialImportEphemeralAndValidation(t *testing.T) {
	p, ctx := official(t, "random"), t.Context()
	client := configure(t, p)
	if imported := must(client.Import(ctx, "random_integer", "5,1,9"))(t); !imported.Value.GetAttr("result").RawEquals(cty.NumberIntVal(5)) {
		t.Errorf("imported %#v", imported.Value)
	}
	_, config := configOf(t, p, addr.Ephemeral, "random_password", attrs{"length": cty.NumberIntVal(12)})
	must(0, p.Validate(ctx, addr.Ephemeral, "random_password", config))(t)
	opened := must(client.Open(ctx, "random_password", config))(t)
	if len(opened.Value.GetAttr("result").AsString()) != 12 || opened.Close(ctx) != nil {
		t.Errorf("opened %#v", opened.Value)
	}
	_, config = configOf(t, p, addr.Managed, "random_string", attrs{"length": cty.NumberIntVal(0)})
	if diags := p.Validate(ctx, addr.Managed, "random_string", config); !diags.HasErrors() || mark.PathString(diag.NotesOf(diags[0]).Path) != "length" {
		t.Errorf("a length of 0 gave %v", diags)
	}
}

func TestOfficialFunction(t *testing.T) {
	parse, err := official(t, "time").Function(t.Context(), "rfc3339_parse")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := parse.Proxy()(cty.StringVal("1970-01-01T00:01:00Z")); err != nil || !got.GetAttr("unix").RawEquals(cty.NumberIntVal(60)) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestSchemasAreWhatOpenTofuReads(t *testing.T) {
	p, dir := official(t, "tls"), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`provider "tls" {}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := peers.Command(t.Context(), peers.Nowhere, dir, "tofu", "init").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	output, err := peers.Command(t.Context(), peers.Nowhere, dir, "tofu", "providers", "schema", "-json").Output()
	var theirs struct {
		Providers map[string]map[string]map[string]any `json:"provider_schemas"`
	}
	if err != nil || json.Unmarshal(output, &theirs) != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for mode, section := range map[addr.Mode]string{
		addr.Managed: "resource_schemas", addr.Data: "data_source_schemas", addr.Ephemeral: "ephemeral_resource_schemas",
	} {
		names, _ := p.Types(t.Context(), mode)
		ours := map[string]any{}
		for _, name := range names {
			shape, _ := p.Schema(t.Context(), mode, name)
			var decoded any
			if encoded, err := json.Marshal(shape); err != nil || json.Unmarshal(encoded, &decoded) != nil {
				t.Fatal(name, err)
			}
			ours[name] = decoded
		}
		if diff := cmp.Diff(theirs.Providers["registry.opentofu.org/hashicorp/tls"][section], ours); diff != "" {
			t.Errorf("%s (-tofu +berth):\n%s", section, diff)
		}
	}
}
