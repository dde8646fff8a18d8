package builtin_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"berth/internal/base/environ"
	"berth/internal/lang/addr"
	"berth/internal/lang/funcs"
	"berth/internal/lang/schema"
	"berth/internal/provider"
	"berth/internal/provider/builtin"
	"berth/test/peers"
)

// subject is one type of a provider.
type subject struct {
	*testing.T
	provider.Client
	name  string
	shape *schema.Block
}

func newSubject(t *testing.T, p provider.Provider, mode addr.Mode, name string) subject {
	resource, err := p.Schema(t.Context(), mode, name)
	if err != nil {
		t.Fatal(err)
	}
	client, _ := p.Configure(t.Context(), cty.EmptyObjectVal)
	return subject{t, client, name, resource.Block}
}

func (s subject) check(diags hcl.Diagnostics) {
	s.Helper()
	if diags.HasErrors() {
		s.Fatal(diags)
	}
}

func (s subject) config(source string) cty.Value {
	file, diags := hclsyntax.ParseConfig([]byte(source), "main.tf", hcl.InitialPos)
	s.check(diags)
	value, diags := s.shape.Decode(file.Body, &hcl.EvalContext{Functions: funcs.Table(funcs.Env{})})
	s.check(diags)
	return value
}

// plan also holds the provider to the contract.
func (s subject) plan(prior cty.Value, source string) provider.Planned {
	s.Helper()
	config := s.config(source)
	planned, diags := s.Plan(s.Context(), provider.PlanRequest{Type: s.name, Prior: provider.Object{Value: prior}, Config: config})
	s.check(diags)
	if faults := s.shape.CheckPlan(prior, config, planned.Value); faults != nil {
		s.Errorf("%s: %v", source, faults)
	}
	return planned
}

func (s subject) apply(prior cty.Value, source string) cty.Value {
	s.Helper()
	planned := s.plan(prior, source)
	object, diags := s.Apply(s.Context(), provider.ApplyRequest{Type: s.name, Prior: prior, Planned: planned.Object})
	s.check(diags)
	if faults := s.shape.CheckCompatible(planned.Value, object.Value); faults != nil || !object.Value.IsWhollyKnown() {
		s.Errorf("%s gave %#v: %v", source, object.Value, faults)
	}
	return object.Value
}

func (s subject) wantNoChange(prior cty.Value, source string) {
	s.Helper()
	if planned := s.plan(prior, source); !planned.Value.RawEquals(prior) || planned.Replace != nil {
		s.Errorf("%s plans %#v\nover %#v", source, planned, prior)
	}
}

// read gives one attribute as JSON, or the error.
func (s subject) read(source, attribute string) string {
	value, diags := s.ReadData(s.Context(), s.name, s.config(source))
	if diags.HasErrors() {
		return diags.Error()
	}
	if value = value.GetAttr(attribute); value.Type() == cty.String {
		return value.AsString()
	}
	encoded, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	return string(encoded)
}

func TestTerraformData(t *testing.T) {
	s := newSubject(t, builtin.New(builtin.Options{}), addr.Managed, "terraform_data")
	created := s.apply(s.shape.Null(), `input = ["a"]`)
	s.wantNoChange(created, `input = ["a"]`)
	updated := s.apply(created, `input = 1`)
	if !updated.GetAttr("id").RawEquals(created.GetAttr("id")) || !updated.GetAttr("output").RawEquals(cty.NumberIntVal(1)) {
		t.Errorf("updated to %#v", updated)
	}
	if planned := s.plan(updated, `triggers_replace = 1`); len(planned.Replace) != 1 ||
		planned.Value.GetAttr("id").IsKnown() || !planned.Value.GetAttr("output").IsNull() {
		t.Errorf("a new trigger plans %#v", planned)
	}

	stored, _ := ctyjson.Marshal(created, s.shape.Type())
	upgraded, diags := s.Upgrade(t.Context(), s.name, provider.Stored{JSON: stored})
	s.check(diags)
	s.wantNoChange(upgraded.Value, `input = ["a"]`)
	imported, diags := s.Import(t.Context(), s.name, "kept")
	s.check(diags)
	s.wantNoChange(imported.Value, ``)

	for _, old := range []provider.Stored{
		{JSON: []byte(`{"id": "7", "triggers": {"a": "b"}}`)},
		{Flat: map[string]string{"id": "7", "triggers.%": "1", "triggers.a": "b"}},
	} {
		moved, diags := s.Move(t.Context(), provider.MoveRequest{FromType: "null_resource", Type: s.name, Stored: old})
		s.check(diags)
		s.wantNoChange(moved.Value, `triggers_replace = { a = "b" }`)
		if id := moved.Value.GetAttr("id"); id.AsString() != "7" {
			t.Errorf("moved with id %#v", id)
		}
	}
	if _, diags := s.Move(t.Context(), provider.MoveRequest{FromType: "random_id", Type: s.name}); !diags.HasErrors() {
		t.Error("a random_id must not move")
	}
}

func TestRemoteState(t *testing.T) {
	s := newSubject(t, builtin.New(builtin.Options{ReadState: func(_ context.Context, backend string,
		config cty.Value, workspace string) (map[string]cty.Value, error) {
		switch workspace {
		case "absent":
			return nil, nil
		case "broken":
			return nil, errors.New("no access")
		}
		return map[string]cty.Value{"asked": cty.TupleVal([]cty.Value{cty.StringVal(backend), config, cty.StringVal(workspace)})}, nil
	}}), addr.Data, "terraform_remote_state")
	for source, want := range map[string]string{
		``: `{"asked":["local",{},"default"]}`,
		"config = tomap({ path = \"p\" })\nworkspace = \"w\"": `{"asked":["local",{"path":"p"},"w"]}`,
		`defaults = { asked = 1, other = 2 }`:                 `{"asked":["local",{},"default"],"other":2}`,
		"workspace = \"absent\"\ndefaults = {}":               "holds no state for that workspace",
		`workspace = "broken"`:                                "no access",
		`config = "p"`:                                        "Write config as an object",
		`defaults = [1]`:                                      "Write defaults as an object",
	} {
		if got := s.read("backend = \"local\"\n"+source, "outputs"); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestProviderFunctionsAgreeWithOpenTofu(t *testing.T) {
	peers.Need(t)
	var calls []string
	for _, call := range []string{
		`encode_expr({ a = [1, null, "$${x}\n"], "b c" = { long_name = true, d = toset([]) } })`, `encode_expr(-1.5)`, `encode_expr(null)`,
		`encode_tfvars({ b = { c = 1 }, long_name = "é\"", n = null })`, `encode_tfvars({})`, `encode_tfvars(tomap({ a = 1 }))`, `encode_tfvars({ "1 a" = 1 })`,
		`decode_tfvars("a = [1, 2 + 3]\n# note\nb = { c = null }")`, `decode_tfvars("")`, `decode_tfvars("a = b")`, `decode_tfvars("a {}")`, `decode_tfvars("a =")`,
	} {
		calls = append(calls, `try(provider::terraform::`+call+`, "failed")`)
	}
	source, dir := "jsonencode([\n"+strings.Join(calls, ",\n")+"])", t.TempDir()
	main := "terraform {\nrequired_providers {\nterraform = { source = \"terraform.io/builtin/terraform\" }\n}\n}\noutput \"all\" {\nvalue = " + source + "\n}\n"
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(main), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := peers.Command(t.Context(), peers.Nowhere, dir, "tofu", "apply", "-auto-approve").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var state struct {
		Outputs map[string]struct{ Value string }
	}
	if stored, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate")); err != nil || json.Unmarshal(stored, &state) != nil {
		t.Fatal("no state: ", err)
	}

	table := funcs.Table(funcs.Env{})
	for _, name := range []string{"encode_expr", "encode_tfvars", "decode_tfvars"} {
		table["provider::terraform::"+name], _ = builtin.New(builtin.Options{}).Function(t.Context(), name)
	}
	expr, _ := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if ours, diags := expr.Value(&hcl.EvalContext{Functions: table}); diags != nil || ours.AsString() != state.Outputs["all"].Value {
		t.Errorf(" tofu: %s\nberth: %#v %v", state.Outputs["all"].Value, ours, diags)
	}
}

func TestTemplateFile(t *testing.T) {
	s := newSubject(t, builtin.Template(environ.Env{}), addr.Data, "template_file")
	for source, want := range map[string]string{
		"template = \"$${a + 1} $${upper(b)}\"\nvars = { a = 1, b = true }":         "2 TRUE",
		`template = "$${join(\"-\", list(1, 2))} $${lookup(map(\"k\", 3), \"k\")}"`: "1-2 3",
		`template = "$${1}"`:       "1",
		`template = "$${missing}"`: `no variable named "missing"`,
		`template = "$${[]}"`:      "Invalid template result",
		`template = "$${null}"`:    "it is null",
		`filename = "a"`:           "template = file(PATH)",
	} {
		if got := s.read(source, "rendered"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
	if id := s.read(`template = "abc"`, "id"); id != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("the id %s is not the SHA-256 of the result", id)
	}
	if _, err := builtin.Template(environ.Env{}).Schema(t.Context(), addr.Managed, "template_dir"); err == nil ||
		!strings.Contains(err.Error(), "does not support template_dir") {
		t.Errorf("template_dir: %v", err)
	}
}

func TestTemplateResources(t *testing.T) {
	for name, c := range map[string]struct {
		source, edited string
		flat           map[string]string
	}{
		"template_file": {"template = \"$${a}\"\nvars = { a = 1 }", `template = "b"`, map[string]string{"template": "${a}", "vars.%": "1", "vars.a": "1"}},
		"template_cloudinit_config": {`part { content = "a" }`, `part { content = "b" }`, map[string]string{
			"gzip": "true", "base64_encode": "true", "part.#": "1", "part.0.content": "a", "part.0.filename": "",
		}},
	} {
		s := newSubject(t, builtin.Template(environ.Env{}), addr.Managed, name)
		created := s.apply(s.shape.Null(), c.source)
		s.wantNoChange(created, c.source)
		if planned := s.plan(created, c.edited); planned.Replace == nil || planned.Value.GetAttr("rendered").IsKnown() {
			t.Errorf("%s: an edit plans %#v", name, planned)
		}
		upgraded, diags := s.Upgrade(t.Context(), name, provider.Stored{Flat: c.flat})
		s.check(diags)
		read, diags := s.Read(t.Context(), name, provider.Object{Value: upgraded.Value})
		s.check(diags)
		s.wantNoChange(read.Value, c.source)
		if !read.Value.GetAttr("id").RawEquals(created.GetAttr("id")) {
			t.Errorf("%s from flat state is %#v", name, read.Value)
		}
	}
}

func TestCloudInit(t *testing.T) {
	s := newSubject(t, builtin.Template(environ.Env{}), addr.Data, "template_cloudinit_config")
	const parts = "part { content = \"one\\n\" }\npart {\ncontent = \"two\"\ncontent_type = \"text/x-sh\"\nfilename = \"a.sh\"\nmerge_type = \"list(append)\"\n}\n"

	// The provider wrote its parts with Go's own MIME writer.
	want := bytes.NewBufferString("Content-Type: multipart/mixed; boundary=\"MIMEBOUNDARY\"\nMIME-Version: 1.0\r\n\r\n")
	writer := multipart.NewWriter(want)
	_ = writer.SetBoundary("MIMEBOUNDARY")
	for i, header := range []textproto.MIMEHeader{
		{"Content-Type": {"text/plain"}},
		{"Content-Type": {"text/x-sh"}, "Content-Disposition": {`attachment; filename="a.sh"`}, "X-Merge-Type": {"list(append)"}},
	} {
		header.Set("MIME-Version", "1.0")
		header.Set("Content-Transfer-Encoding", "7bit")
		part, _ := writer.CreatePart(header)
		fmt.Fprint(part, []string{"one\n", "two"}[i])
	}
	_ = writer.Close()

	if got := s.read(parts+"gzip = false\nbase64_encode = false", "rendered"); got != want.String() {
		t.Errorf("got %q\nwant %q", got, want)
	}
	unpacker, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(s.read(parts, "rendered"))))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(unpacker); err != nil || string(got) != want.String() {
		t.Errorf("by default: %q, %v", got, err)
	}
	for source, want := range map[string]string{
		parts + "base64_encode = false":                      "mandatory when gzip is enabled",
		"part {\ncontent = \"\"\nfilename = \"a\\nb: c\"\n}": "must be one line",
	} {
		if got := s.read(source, "rendered"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", source, got)
		}
	}
}
