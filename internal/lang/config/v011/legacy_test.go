package v011_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	v011 "berth/internal/lang/config/v011"
	"berth/internal/lang/schema"
)

func sampleSchema(v011.Subject) *schema.Block {
	inner := &schema.Block{Attributes: map[string]*schema.Attribute{"port": {Type: cty.Number, Required: true}}}
	return &schema.Block{
		Attributes: map[string]*schema.Attribute{
			"name": {Type: cty.String, Optional: true}, "size": {Type: cty.Number, Optional: true}, "open": {Type: cty.Bool, Optional: true},
			"tags": {Type: cty.Map(cty.String), Optional: true}, "ids": {Type: cty.Set(cty.String), Optional: true},
			"secret": {Type: cty.String, Computed: true, Sensitive: true},
		},
		Blocks: map[string]*schema.NestedBlock{"rule": {Nesting: schema.List, Block: inner}},
	}
}

func translate(text string) (*v011.Modern, hcl.Diagnostics) {
	module, diags := v011.Parse([]v011.File{{Name: "main.tf", Text: []byte(text)}}, v011.Options{Root: true, Schema: sampleSchema})
	if module == nil {
		return nil, diags
	}
	result, diags := module.Translate()
	return result.Files[0], diags
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

// The oracle has no provider, so what depends on a schema is spelled out here.
var resourceCases = []struct{ old, modern, warning string }{
	{old: `name = true`, modern: `name = "1"`},
	{old: `size = ""`, modern: `size = null`},
	{old: `open = 1`, modern: `open = true`},
	{old: `count = "${2 > 1 ? "1" : 0}"`, modern: `count = 2 > 1 ? 1 : 0`},
	{old: `name = "n${count.index}"`, modern: `name = "n0"`},
	{old: `name = "${a_b.many.name}"`, modern: `name = a_b.many[0].name`},
	{old: `name = "${a_b.many.0.ids[0]}"`, modern: `name = tolist(a_b.many[0].ids)[0]`},
	{old: `name = "${a_b.many.0.tags.a.b}"`, modern: `name = a_b.many[0].tags["a.b"]`},
	{old: `name = "${a_b.many.0.size == 1}"`, modern: `name = tostring(a_b.many[0].size) == "1"`},
	{old: `ids = ["${a_b.many.*.rule.0.port}"]`, modern: `ids = [for value in a_b.many[*].rule[0].port : tostring(value)]`},
	{old: `ids = ["${module.far.ids}"]`, modern: `ids = flatten([module.far.ids])`},
	{old: `rule = { port = "80" }`, modern: `rule { port = "80" }`},
	{old: `rule = "${module.far.rules}"`, modern: `dynamic "rule" { for_each = flatten([module.far.rules]) content { port = rule.value.port } }`},
	{old: `tags { a = "1" } tags { b = "2" }`, modern: `tags = { a = "1", b = "2" }`},
	{old: `provider = "a.east"`, modern: `provider = a.east`},
	{old: `lifecycle { ignore_changes = ["*"] }`, modern: `ignore_changes = all`},
	{old: `lifecycle { ignore_changes = ["rule.0.port"] }`, modern: `ignore_changes = [rule[0].port]`},
	{old: `provisioner "local-exec" { when = "destroy" environment { A = "${self.id}" } }`, modern: `when = destroy environment = { A = self.id }`},
	{old: `name = "a" name = "b"`, modern: `name = "b"`, warning: "Argument is set twice"},
	{old: `lifecycle { ignore_changes = ["ids.123"] }`, modern: `ignore_changes = [ids]`, warning: "Part of a set cannot be ignored"},
	{old: `lifecycle { ignore_changes = ["absent"] }`, modern: `ignore_changes = []`, warning: "Nothing to ignore"},
	{old: `lifecycle { ignore_changes = ["tags.%"] }`, modern: `ignore_changes = []`, warning: "A count cannot be ignored"},
	{old: `name = "${format("%s", 1)}"`, modern: `format("%s", 1)`, warning: "Format verb does not fit its argument"},
	{old: `size = "${ceil(10 * 1.1)}"`, modern: `ceil(10 * 1.1)`, warning: "Fractions are more exact today"},
	{old: `size = "${length("é")}"`, modern: `length("é")`, warning: "Strings are measured in characters today"},
	{old: `} output "o" { value = "x${a_b.many.0.secret}"`, modern: `sensitive = true`},
}

func inResource(body string) string {
	return "resource \"a_b\" \"many\" { count = 2 }\nresource \"a_b\" \"one\" {\n" + body + "\n}\n"
}

func TestResourceBodies(t *testing.T) {
	for _, c := range resourceCases {
		modern, diags := translate(inResource(c.old))
		var said []string
		for _, d := range diags {
			said = append(said, d.Summary)
		}
		if strings.Join(said, "; ") != c.warning {
			t.Errorf("%s: got diagnostics %q, want %q", c.old, said, c.warning)
		} else if got := squeezed(string(modern.Text())); !strings.Contains(got, c.modern) {
			t.Errorf("%s:\n got %s\nwant %s", c.old, got, c.modern)
		}
	}
}

func TestRangesAreOfTheOriginal(t *testing.T) {
	const text = "# é\nlocals {\n  a = [\"é\\t${var.x / 2}\",\n    \"${list(local.b, a_b.c.*.id[count.index])}\"]\n}\n"
	modern, _ := translate(text)
	body, diags := modern.Body()
	if diags != nil {
		t.Fatal(diags)
	}
	var got []string
	for _, ref := range body.(*hclsyntax.Body).Blocks[0].Body.Attributes["a"].Expr.Variables() {
		got = append(got, ref.SourceRange().String()+" "+string(ref.SourceRange().SliceBytes([]byte(text))))
	}
	want := "main.tf:3,14-19 var.x; main.tf:3,14-19 var.x; main.tf:4,13-20 local.b; main.tf:4,22-32 a_b.c.*.id; main.tf:4,33-44 count.index"
	if strings.Join(got, "; ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, "; "), want)
	}
}

func TestTextSurvives(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("$%{}~\"\\ \t\ra\né"))).Draw(t, "text") + "\n"
		modern, diags := translate("variable \"v\" {\ndefault = <<EOF\n" + strings.ReplaceAll(text, "\r\n", "\n") + "EOF\n}\n")
		if strings.Contains(strings.ReplaceAll(text, "\r\n", "\n"), "\r\n") {
			t.Skip("the loader never passes CRLF on")
		} else if diags != nil {
			t.Fatal(diags)
		}
		file, diags := hclsyntax.ParseConfig(modern.Text(), "", hcl.InitialPos)
		if diags != nil {
			t.Fatalf("%v\n%s", diags, modern.Text())
		}
		got, diags := file.Body.(*hclsyntax.Body).Blocks[0].Body.Attributes["default"].Expr.Value(nil)
		if want := cty.StringVal(strings.ReplaceAll(text, "\r\n", "\n")); diags != nil || !got.RawEquals(want) {
			t.Fatalf("got %#v, want %#v (%v)\n%s", got, want, diags, modern.Text())
		}
	})
}

func TestExcessIsRefused(t *testing.T) {
	const many = 200_000
	for text, want := range map[string]string{
		strings.Repeat("a {", many):                                        "Nesting is too deep",
		"locals { a = " + strings.Repeat("[", many):                        "Nesting is too deep",
		"locals { " + strings.Repeat("a ", many) + "{} }":                  "Nesting is too deep",
		`locals { a = "${` + strings.Repeat("(", many) + `}" }`:            "Nesting is too deep",
		`locals { a = "${` + strings.Repeat("!", many) + `true}" }`:        "Nesting is too deep",
		`locals { a = "${1` + strings.Repeat("+1", many) + `}" }`:          "Nesting is too deep",
		`locals { a = "${var.a` + strings.Repeat(" / var.a", 100) + `}" }`: "Expression is too long",
		`locals { a = 99999999999999999999 }`:                              "Invalid number",
		`locals { a = "\xff" }`:                                            "Invalid character encoding",
		`locals { a = } }`:                                                 "Invalid Terraform 0.11 syntax",
	} {
		if _, diags := translate(text); !diags.HasErrors() || diags[0].Summary != want {
			t.Errorf("%.40s: got %.200s, want %q", text, diags.Error(), want)
		}
	}
}

// FuzzTranslate requires that what is not refused becomes valid modern text, with every comment.
func FuzzTranslate(f *testing.F) {
	for _, c := range resourceCases {
		f.Add(inResource(c.old))
	}
	f.Add("# kept\nvariable v { default = [<<-E\n  a\n  E\n, /* kept */ {b \"c\" {d = 0x1}}] } // kept\nterraform { backend s3 { a = 1e3 } }")
	f.Add("module m { source = \"a\" # kept\n providers = { a = \"a.b\" } x = \"${map(var.a, -1 / 2)} $${\" }\nprovider a { version = \"1\" /* kept */ }")
	f.Add("locals { a = <<E\n${coalesce(\"${local.b}\", !true)}\n E\n b = [\"${local.a}\", [1]] # kept\n b = [] }")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "\x00") || strings.Contains(text, "\r\n") {
			t.Skip("the loader never passes these on")
		}
		v011.UsesModernSyntax(v011.File{Name: "main.tf", Text: []byte(text)})
		values, _ := v011.TranslateValues(v011.File{Name: "a.tfvars", Text: []byte(text)}, nil)
		module, diags := translate(text)
		if diags.HasErrors() {
			module = nil
		}
		for _, modern := range []*v011.Modern{module, values} {
			if modern == nil {
				continue
			}
			if _, diags := modern.Body(); diags.HasErrors() {
				t.Fatalf("%v\n%s", diags, modern.Text())
			}
			if _, diags := hclsyntax.ParseConfig(modern.Text(), "", hcl.InitialPos); diags.HasErrors() {
				t.Fatalf("%v\n%s", diags, modern.Text())
			}
			if !strings.Contains(text, "\"") && !strings.Contains(text, "<<") && strings.Count(string(modern.Text()), "#") != strings.Count(text, "#") {
				t.Fatalf("a comment is lost:\n%s", modern.Text())
			}
		}
	})
}

// FuzzTranslateJSON requires that what is not refused becomes valid modern text.
func FuzzTranslateJSON(f *testing.F) {
	f.Add(`{"resource": [{"a_b": {"1c": {"name": "${var.2d}\u0000", "size": 1e3, "rule": [{"port": null}], "provisioner": {"local-exec": {"command": "x"}}}}}]}`)
	f.Add(`{"terraform": {"backend": {"s3": {}}}, "variable": {"v": {"default": [[], {"a": true}]}}, "module": {"m": 1}, "locals": {"": -0.5}}`)
	f.Fuzz(func(t *testing.T, text string) {
		module, _ := v011.Parse([]v011.File{{Name: "main.tf.json", Text: []byte(text)}}, v011.Options{Root: true, Schema: sampleSchema})
		if module == nil {
			return
		}
		if result, diags := module.Translate(); !diags.HasErrors() {
			if _, diags := result.Files[0].Body(); diags.HasErrors() {
				t.Fatalf("%v\n%s", diags, result.Files[0].Text())
			}
		}
	})
}
