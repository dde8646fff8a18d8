package funcs_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/crypto/bcrypt"

	"berth/internal/base/environ"
	"berth/internal/lang/funcs"
	"berth/internal/lang/mark"
)

func parse(t testing.TB, source string) hcl.Expression {
	expr, diags := hclsyntax.ParseExpression([]byte(source), "case", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatalf("%s: %v", source, diags)
	}
	return expr
}

func evaluate(t testing.TB, ctx *hcl.EvalContext, source string) (value cty.Value, complaint string) {
	value, diags := parse(t, source).Value(ctx)
	if diags.HasErrors() {
		return value, diags[0].Summary + ": " + diags[0].Detail
	}
	return value, ""
}

func within(env funcs.Env, variables map[string]cty.Value) *hcl.EvalContext {
	return &hcl.EvalContext{Functions: funcs.Table(env), Variables: variables}
}

func TestFunctionsThatDependOnTheRun(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, map[string]string{dir + "/a": "inside"})
	applying := within(funcs.Env{Environ: environ.Env{Dir: dir}, PlanTime: time.Date(2020, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600))}, nil)
	for source, pattern := range map[string]string{
		`plantimestamp()`:            `^2020-01-02T02:04:05Z$`,
		`timestamp()`:                `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$`,
		`uuid()`:                     `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`,
		`file("a")`:                  `^inside$`,
		`one(fileset(".", "*"))`:     `^a$`,
		`bcrypt("a")`:                `^\$2a\$10\$`,
		`try(bcrypt("a", 4, 4), "")`: `^$`,
	} {
		if value, complaint := evaluate(t, applying, source); complaint != "" || !regexp.MustCompile(pattern).MatchString(value.AsString()) {
			t.Errorf("%s = %#v (%s), want %s", source, value, complaint, pattern)
		}
	}
	hashed, _ := evaluate(t, applying, `bcrypt("word", 4)`)
	if err := bcrypt.CompareHashAndPassword([]byte(hashed.AsString()), []byte("word")); err != nil {
		t.Error(err)
	}
	validating := within(funcs.Env{Pure: true}, nil)
	for _, source := range []string{`plantimestamp()`, `core::timestamp()`, `templatestring("$${uuid()}", {})`} {
		if value, complaint := evaluate(t, validating, source); complaint != "" || value.IsKnown() {
			t.Errorf("%s = %#v (%s), want unknown", source, value, complaint)
		}
	}
}

func TestTypeIsForTheConsoleOnly(t *testing.T) {
	value, _ := evaluate(t, within(funcs.Env{Console: true}, nil), `type(sensitive(tolist([1])))`)
	if ty, ok := funcs.TypeIn(value); !ok || !ty.Equals(cty.List(cty.Number)) {
		t.Errorf("got %#v", value)
	}
	if _, complaint := evaluate(t, within(funcs.Env{}, nil), `type(1)`); !strings.Contains(complaint, "unknown function") {
		t.Errorf("outside the console: %q", complaint)
	}
}

// Every function is given a secret in every position, with plausible arguments in the others.
func TestErrorsNeverQuoteASecret(t *testing.T) {
	t.Chdir(t.TempDir())
	const secret = "hunter2"
	writeFiles(t, map[string]string{"t": "${tonumber(a)}"})
	for _, marked := range []mark.Mark{mark.Sensitive, mark.Ephemeral} {
		for _, text := range []string{secret, "/(" + secret + "/", "${" + secret + "}", "%" + secret} {
			ctx := within(funcs.Env{Pure: true}, map[string]cty.Value{"s": cty.StringVal(text).Mark(marked)})
			for name := range ctx.Functions {
				for _, args := range []string{
					`s`, `s, s`, `s, s, s`, `s, 10`, `s, 1, 1`, `s, {}`, `{}, s`, `"a", s`, `"a", s, "b"`, `"10.0.0.0/8", s`, `[s]`,
					`"t", { a = s }`, `"$${tonumber(a)}", { a = s }`, `{ (s) = null }`, `"a", { (s) = 1 }`,
				} {
					if _, complaint := evaluate(t, ctx, name+"("+args+")"); strings.Contains(complaint, secret) {
						t.Errorf("%s(%s): %s", name, args, complaint)
					}
				}
			}
		}
	}
}

func TestRunawayInputIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{
		"twice": `${templatefile("twice", {})}${core::templatefile("twice", {})}`,
		"deep":  "${" + strings.Repeat("[", 1<<20),
		"json":  strings.Repeat("[", 1<<20),
	})
	ctx := within(funcs.Env{}, map[string]cty.Value{"self": cty.StringVal("${templatestring(self, { self = self })}")})
	for source, want := range map[string]string{
		`templatefile("twice", {})`:             "1024 deep in twice",
		`templatestring(self, { self = self })`: "1024 deep",
		`templatefile("deep", {})`:              "Nesting is too deep",
		`jsondecode(file("json"))`:              "may nest 10,000 deep",
		`yamldecode(file("json"))`:              "may nest 10,000 deep",
		`indent(1e12, "a\nb")`:                  "the limit for one string",
		`indent(-1, "a\nb")`:                    "must not be negative",
		`cidrsubnet("10.0.0.0/8", -9, 0)`:       "must not be negative",
		`cidrsubnet("10.0.0.0/8", 8, -1)`:       "must not be negative",
	} {
		if _, complaint := evaluate(t, ctx, source); !strings.Contains(complaint, want) || len(complaint) > 500 {
			t.Errorf("%s: got %.600q, want %q", source, complaint, want)
		}
	}
	ctx.Functions = funcs.Table(funcs.Env{Environ: environ.Env{Vars: []string{"TF_TEMPLATE_RECURSION_DEPTH=3"}}})
	if _, complaint := evaluate(t, ctx, `templatefile("twice", {})`); !strings.Contains(complaint, " 3 deep") {
		t.Errorf("with a limit of 3: %s", complaint)
	}
}

func BenchmarkPickingFromACollection(b *testing.B) {
	for _, size := range []int{10, 10_000} {
		entries := map[string]cty.Value{}
		for i := range size {
			entries[fmt.Sprint(i)] = cty.StringVal("value")
		}
		big := cty.MapVal(entries)
		ctx := within(funcs.Env{}, map[string]cty.Value{"big": big, "list": cty.ListVal(big.AsValueSlice())})
		expr := parse(b, `[lookup(big, "5", ""), element(list, 5), length(big)]`)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if _, diags := expr.Value(ctx); diags.HasErrors() {
					b.Fatal(diags)
				}
			}
		})
	}
}
