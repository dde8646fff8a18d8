package schema_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/mark"
	"berth/internal/lang/schema"
)

type attributes = map[string]*schema.Attribute

func rule() *schema.Block {
	return &schema.Block{Attributes: attributes{
		"port": {Type: cty.Number, Required: true},
		"arn":  {Type: cty.String, Computed: true},
		"key":  {Type: cty.String, Optional: true, Sensitive: true},
	}}
}

// thing has one of everything.
var thing = &schema.Block{
	Attributes: attributes{
		"id":       {Type: cty.String, Computed: true},
		"name":     {Type: cty.String, Optional: true},
		"zone":     {Type: cty.String, Optional: true, Computed: true},
		"size":     {Type: cty.Number, Optional: true, Defaulted: true},
		"tags":     {Type: cty.Map(cty.String), Optional: true},
		"old":      {Type: cty.Bool, Optional: true, Deprecated: true},
		"password": {Type: cty.String, Optional: true, WriteOnly: true},
		"nested":   {Nested: &schema.NestedAttributes{Nesting: schema.List, Object: rule()}, Optional: true, Computed: true},
	},
	Blocks: map[string]*schema.NestedBlock{
		"one":   {Nesting: schema.Single, Block: rule()},
		"list":  {Nesting: schema.List, Block: rule(), MaxItems: 2},
		"set":   {Nesting: schema.Set, Block: rule()},
		"named": {Nesting: schema.Map, Block: rule()},
		"found": {Nesting: schema.List, Block: rule(), Computed: true},
	},
}

var scope = &hcl.EvalContext{Variables: map[string]cty.Value{
	"unknown": cty.DynamicVal,
	"arn":     cty.UnknownVal(cty.String).Refine().NotNull().StringPrefixFull("arn:").NewValue(),
	"secret":  cty.StringVal("hush").Mark(mark.Sensitive),
	"ports":   cty.ListVal([]cty.Value{cty.NumberIntVal(1)}).Mark(mark.Sensitive),
}}

func evaluate(t *testing.T, source string) cty.Value {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	value, diags := expr.Value(scope)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return value
}

// object is a thing with the given attributes, or null.
func object(t *testing.T, source string) cty.Value {
	t.Helper()
	if source != "null" {
		source = "{" + source + "}"
	}
	value, err := thing.Conform(evaluate(t, source))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// show leaves out what is null or has no elements, and spells unknown as ? and a mark as !.
func show(v cty.Value) string {
	if plain, marks := v.Unmark(); len(marks) > 0 {
		return "!" + show(plain)
	}
	switch ty := v.Type(); {
	case !v.IsKnown():
		return "?"
	case v.IsNull():
		return ""
	case ty == cty.String:
		return v.AsString()
	case ty == cty.Number:
		return v.AsBigFloat().String()
	case ty == cty.Bool:
		return fmt.Sprint(v.True())
	}
	var parts []string
	if ty := v.Type(); ty.IsObjectType() || ty.IsMapType() {
		entries := v.AsValueMap()
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if text := show(entries[name]); text != "" && text != "()" {
				parts = append(parts, name+"="+text)
			}
		}
	} else {
		for _, element := range v.Elements() {
			parts = append(parts, show(element))
		}
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func decode(t *testing.T, block *schema.Block, source string) string {
	file, diags := hclsyntax.ParseConfig([]byte(strings.ReplaceAll(source, "; ", "\n")), "main.tf", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	value, diags := block.Decode(file.Body, scope)
	if !value.Type().Equals(block.Type()) || strings.Contains(fmt.Sprint(diags.Errs()), "hush") {
		t.Errorf("%s: got %#v, %v", source, value, diags)
	}
	if diags.HasErrors() {
		return fmt.Sprintf("%d: %s", diags[0].Subject.Start.Line, diags[0].Summary)
	}
	return show(value)
}

func TestDecode(t *testing.T) {
	for source, want := range map[string]string{
		`name = 1; tags = { a = secret, b = true }; zone = unknown`: "(name=1 tags=(a=!hush b=true) zone=?)",
		`nested = [{ port = "1" }]; one { port = 2 }`:               "(nested=((port=1)) one=(port=2))",
		`set { port = 1 }; set { port = 1 }; named a { port = 2 }`:  "(named=(a=(port=2)) set=((port=1)))",
		`set {; port = 1; key = secret; }`:                          "(set=!((key=hush port=1)))",

		`list { port = 1 }; dynamic list {; for_each = [2]; content { port = list.value }; }`:               "(list=((port=1) (port=2)))",
		`dynamic list {; for_each = ports; content { port = 5 }; }`:                                         "(list=(!(port=!5)))",
		`list { port = 1 }; list { port = 1 }; dynamic list {; for_each = unknown; content { port = 1 }; }`: "(list=?)",

		`nope = 1`:                          "1: Unsupported argument",
		`name = []`:                         "1: Incorrect attribute value type",
		`tags = { (secret) = [] }`:          "1: Incorrect attribute value type",
		`id = "a"`:                          "1: Value for unconfigurable attribute",
		`nested = [{ port = 1, arn = "" }]`: "1: Value for unconfigurable attribute",
		`nested = [{}]`:                     "1: Incorrect attribute value type",
		`name = 1; list {}`:                 "2: Missing required argument",
		`list { port = null }`:              "1: Missing required argument",

		`one { port = 1 }; one { port = 1 }`:                      "2: Duplicate one block",
		`named a { port = 1 }; named a { port = 1 }`:              "2: Duplicate named block",
		`list { port = 1 }; list { port = 1 }; list { port = 1 }`: "3: Too many list blocks",
	} {
		if got := decode(t, thing, source); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestAListOfObjectsMayBeWrittenAsBlocks(t *testing.T) {
	group := &schema.Block{
		Attributes: attributes{"ingress": {Type: cty.Set(cty.Object(map[string]cty.Type{"from": cty.Number, "to": cty.Number})), Required: true}},
	}
	for source, want := range map[string]string{
		`ingress { from = 1 }`:                                     "(ingress=((from=1)))",
		`ingress = [{ from = 1, to = null }]`:                      "(ingress=((from=1)))",
		`dynamic ingress {; for_each = [1]; content { to = 2 }; }`: "(ingress=((to=2)))",
		`ingress = []`:                       "()",
		`ingress = []; ingress { from = 1 }`: "2: Unsupported block type",
		``:                                   "1: Missing required argument",
	} {
		if got := decode(t, group, source); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestProposed(t *testing.T) {
	for _, c := range []struct{ prior, config, want string }{
		{`null`, `name = secret`, "(name=hush)"},
		{`id = 1, name = "a", zone = "z", size = 3`, ``, "(id=1 zone=z)"},
		{`zone = "z"`, `zone = unknown`, "(zone=?)"},
		{`list = [{ port = 1, arn = "a" }]`, `list = [{ port = 2 }, { port = 1 }]`, "(list=((arn=a port=2) (port=1)))"},
		{`set = [{ port = 1, arn = "a" }, { port = 2, arn = "b" }]`, `set = [{ port = 2 }, { port = 3 }]`, "(set=((arn=b port=2) (port=3)))"},
		{`named = { a = { port = 1, arn = "a" } }`, `named = { a = { port = 2 }, b = { port = 1 } }`, "(named=(a=(arn=a port=2) b=(port=1)))"},
		{`one = { port = 1, arn = "a" }, list = [{ port = 1 }], found = [{ port = 2 }]`, ``, "(found=((port=2)))"},
		{`list = [{ port = 1, arn = "a" }]`, `list = unknown`, "(list=?)"},
		{`nested = [{ arn = "a" }]`, ``, "(nested=((arn=a)))"},
		{`nested = [{ arn = "a", port = 1 }]`, ``, "()"},
	} {
		if got := show(thing.Proposed(object(t, c.prior), object(t, c.config))); got != c.want {
			t.Errorf("%s over %s: got %s, want %s", c.config, c.prior, got, c.want)
		}
	}
}

func wantBreach(t *testing.T, name any, found []error, want string) {
	t.Helper()
	if got := fmt.Sprint(errors.Join(found...)); len(found) > 1 || (want == "") != (found == nil) ||
		!strings.HasPrefix(got, want) || strings.Contains(got, "hush") {
		t.Errorf("%v: got %s, want %q", name, got, want)
	}
}

func TestCheckPlan(t *testing.T) {
	for _, c := range []struct{ prior, config, planned, want string }{
		{`null`, `name = "a"`, `name = "a", id = unknown, zone = "z", size = 1, tags = {}, found = [{ port = 1 }]`, ""},
		{`name = "A"`, `name = "a"`, `name = "A"`, ""},
		{`null`, `set = [{ port = 1 }], password = "p"`, `set = [{ port = 1, arn = unknown }]`, ""},
		{`null`, `nested = [{ port = 1 }]`, `nested = [{ port = 1, arn = unknown }]`, ""},
		{`null`, `name = secret`, `name = "b"`, "name: the planned value is neither"},
		{`null`, `name = unknown`, `name = "b"`, "name: the planned value is neither"},
		{`null`, `zone = "a"`, `zone = unknown`, "zone: the planned value is neither"},
		{`name = "a"`, ``, `name = "a"`, "name: planned a value for an argument that is neither"},
		{`null`, `password = "p"`, `password = "p"`, "password: planned a value for a write-only"},
		{`null`, `list = [{ port = 1 }]`, `list = [{ port = 2 }]`, "list[0].port: "},
		{`null`, `list = [{ port = 1 }]`, ``, "list: the number of elements is 0"},
		{`null`, `set = [{ port = 1 }]`, `set = [{ port = 1 }, { port = 2 }]`, "set: the number of elements is 2"},
		{`null`, `list = unknown`, ``, "list: planned a known value"},
		{`null`, ``, `one = { port = 1 }`, "one: planned to exist"},
		{`null`, `named = { a = { port = 1 } }`, `named = { b = { port = 1 } }`, `named["a"]: planned to be absent`},
		{`null`, ``, `null`, "planned to be absent"},
	} {
		wantBreach(t, c, thing.CheckPlan(object(t, c.prior), object(t, c.config), object(t, c.planned)), c.want)
	}
	if thing.CheckPlan(thing.Null(), thing.Empty(), cty.EmptyObjectVal) == nil {
		t.Error("an object of another type passed")
	}
}

func TestCheckCompatible(t *testing.T) {
	for _, c := range []struct{ planned, actual, want string }{
		{`id = arn, zone = unknown, tags = { a = unknown }, list = unknown`, `id = "arn:a", tags = { a = "b" }`, ""},
		{`set = [{ port = 1, arn = unknown }, { port = unknown }]`, `set = [{ port = 1, arn = "a" }, { port = 2 }]`, ""},
		{`set = [{ port = unknown }, { port = 1 }]`, `set = [{ port = 1 }]`, ""},
		{`id = arn`, `id = "urn:a"`, "id: the value is outside the range"},
		{`id = arn`, ``, "id: the value is outside the range"},
		{`name = secret`, `name = "b"`, "name: the value is not the one"},
		{`name = "a"`, `name = unknown`, "name: was known"},
		{``, `tags = {}`, "tags: was absent"},
		{`tags = { a = unknown }`, `tags = { a = "b", c = "d" }`, "tags: the value is not the one"},
		{`set = [{ port = 1, arn = unknown }]`, `set = [{ port = 2 }]`, "set: the value is not the one"},
		{`nested = [{ port = 1 }]`, `nested = [{ port = 2 }]`, "nested[0].port: "},
		{`list = [{ port = 1 }]`, ``, "list: the number of elements is 0"},
		{``, `null`, "was present"},
	} {
		wantBreach(t, c, thing.CheckCompatible(object(t, c.planned), object(t, c.actual)), c.want)
	}
}

func TestWhatTheSchemaSaysOfAValue(t *testing.T) {
	value := object(t, `old = false, password = secret, name = secret, list = [{ port = 1 }], set = [{ port = 2 }], nested = [{ port = 3 }]`)
	spell := func(paths []cty.Path) (text string) {
		for _, path := range paths {
			text += mark.PathString(path) + ";"
		}
		return text
	}
	for _, c := range [][2]string{
		{spell(thing.SensitivePaths(value)), "nested[0].key;list[0].key;set;"},
		{show(thing.WithoutWriteOnly(object(t, `password = secret, name = secret`))), "(name=!hush)"},
		{show(thing.DeferredRead(object(t, `zone = secret, one = { port = 1 }`))), "(found=? id=? nested=? one=(arn=? port=1) zone=!hush)"},
		{show(schema.UnknownAsNull(object(t, `name = "a", one = { port = unknown, arn = "b" }`))), "(name=a one=(arn=b))"},
		{show(object(t, `extra = 1, size = "2", list = null`)), "(size=2)"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
	if !object(t, `list = null`).RawEquals(thing.Empty()) {
		t.Error("null blocks must become empty ones")
	}
	if attribute := thing.AttributeAt(cty.GetAttrPath("named").IndexString("a").GetAttr("key")); attribute == nil || !attribute.Sensitive {
		t.Errorf("at named[\"a\"].key: %+v", attribute)
	}
	if _, err := thing.Conform(evaluate(t, `{ tags = { (secret) = [] } }`)); err == nil || strings.Contains(err.Error(), "hush") {
		t.Errorf("a misfit gave %v", err)
	}
}

func TestSchemasSurviveJSON(t *testing.T) {
	first, err := json.Marshal(schema.Resource{Version: 3, Block: thing})
	var read schema.Resource
	if err := errors.Join(err, json.Unmarshal(first, &read)); err != nil {
		t.Fatal(err)
	}
	if second, _ := json.Marshal(read); string(first) != string(second) || read.Version != 3 || !read.Block.Type().Equals(thing.Type()) {
		t.Errorf("wrote %s\nthen %s", first, second)
	}
}
