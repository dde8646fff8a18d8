package cli

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/lang/config"
	v011 "berth/internal/lang/config/v011"
	"berth/internal/lang/eval"
)

// variables gathers the values given for root variables.
type variables struct {
	*app
	arguments []variableArgument
	given     map[string]givenValue // Nil until gathered.
	diags     hcl.Diagnostics
	usedEarly []string // The variables that loading the configuration has needed.
	// saved, if it is not nil, holds the values of a saved plan, which stand for all but ephemeral variables.
	saved map[string]cty.Value
}

type variableArgument struct {
	isFile bool
	text   string
}

// givenValue is a value from a file, or text that waits for its variable's type to be read.
type givenValue struct {
	eval.Input
	text     string
	explicit bool        // Given on the command line.
	earlier  *givenValue // The value that this one overrides.
	old      bool        // Given to a module in Terraform 0.11, which merges maps.
}

func (v *variables) flags(flags *flag.FlagSet) {
	add := func(isFile bool) func(string) error {
		return func(text string) error {
			v.arguments = append(v.arguments, variableArgument{isFile, text})
			return nil
		}
	}
	v.dialectFlag(flags)
	flags.Func("var", "Set a variable, as `name=value`. May be repeated.", add(false))
	flags.Func("var-file", "Read variables from the file at this `path`. May be repeated.", add(true))
}

// checkArguments refuses a -var or -var-file that cannot be read, also for a command that turns out to need no variable.
func (v *variables) checkArguments() (diags hcl.Diagnostics) {
	for _, argument := range v.arguments {
		name, _, ok := strings.Cut(argument.text, "=")
		if argument.isFile {
			if _, err := os.Stat(argument.text); err != nil {
				diags = append(diags, diag.From("Failed to read variables file", err)...)
			}
		} else if !ok || name == "" || strings.TrimSpace(name) != name {
			diags = append(diags, diag.Error("Invalid -var option", "Write it as -var='name=value', with no space before the equals sign.")...)
		}
	}
	return diags
}

// gather reads every source once. Later ones win.
func (v *variables) gather() {
	if v.given != nil {
		return
	}
	v.given = map[string]givenValue{}
	for _, entry := range os.Environ() {
		if name, text, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TF_VAR_") {
			v.give(strings.TrimPrefix(name, "TF_VAR_"), givenValue{Input: eval.Input{Origin: name}, text: text})
		}
	}
	automatic, err := config.AutoValueFiles(".")
	v.diags = diag.From("Cannot list the variables files", err)
	for _, path := range automatic {
		v.readFile(path, false)
	}
	for _, argument := range v.arguments {
		name, text, _ := strings.Cut(argument.text, "=")
		if argument.isFile {
			v.readFile(argument.text, true)
		} else {
			v.give(name, givenValue{Input: eval.Input{Origin: "-var"}, text: text, explicit: true})
		}
	}
}

func (v *variables) give(name string, value givenValue) {
	value.old = v.loader.RootIsLegacy()
	if value.old {
		name = v011.ModernName(name)
	}
	if earlier, ok := v.given[name]; ok {
		value.earlier = &earlier
	}
	v.given[name] = value
}

func (v *variables) readFile(path string, explicit bool) {
	values, diags := v.loader.ReadValues(path)
	v.diags = append(v.diags, diags...)
	for name, value := range values {
		v.give(name, givenValue{Input: eval.Input{Value: value.Value, Range: value.Range}, explicit: explicit})
	}
}

// value gives what was given for a variable, asking for it if it must; cty.NilVal if there is nothing.
func (v *variables) value(declared *config.Variable) (eval.Input, hcl.Diagnostics) {
	if v.saved != nil && !declared.Ephemeral {
		return eval.Input{Value: v.saved[declared.Name], Origin: "the saved plan"}, nil
	}
	v.gather()
	if _, given := v.given[declared.Name]; !given && declared.Default == cty.NilVal && v.input && !v.diags.HasErrors() {
		if answer, err := v.ask("var."+declared.Name, declared.Description, declared.Sensitive || declared.Ephemeral); err == nil {
			v.given[declared.Name] = givenValue{Input: eval.Input{Origin: "the prompt"}, text: answer}
		} else {
			v.input = false
		}
	}
	given, ok := v.given[declared.Name]
	if !ok {
		return eval.Input{}, nil
	}
	return given.read(declared)
}

func (g givenValue) read(declared *config.Variable) (eval.Input, hcl.Diagnostics) {
	input, diags := g.parse(declared)
	if !g.old || diags.HasErrors() {
		return input, diags
	}
	earlier := eval.Input{Value: declared.Default}
	if g.earlier != nil {
		earlier, diags = g.earlier.read(declared)
	}
	input.Value = v011.Given(earlier.Value, input.Value)
	return input, diags
}

func (g givenValue) parse(declared *config.Variable) (eval.Input, hcl.Diagnostics) {
	if g.Value != cty.NilVal {
		return g.Input, nil
	}
	g.Value = cty.StringVal(g.text)
	if !declared.TypeSet || declared.Type.IsPrimitiveType() {
		return g.Input, nil
	}
	expr, diags := config.ParseExpression(g.text, g.Origin, hcl.InitialPos)
	if !diags.HasErrors() {
		g.Value, diags = expr.Value(nil)
	}
	if !diags.HasErrors() {
		return g.Input, nil
	}
	reason := " " + diags[0].Summary + ": " + diags[0].Detail
	if declared.Sensitive || declared.Ephemeral {
		reason = ""
	}
	return eval.Input{}, diag.ErrorAt(declared.Range, "Invalid value for input variable",
		`The value from %s for %q must be written as in a .tfvars file, such as ["a", "b"] or {a = 1}.%s`, g.Origin, declared.Name, reason)
}

// early serves the loader, for the few variables that it needs.
func (v *variables) early(declared *config.Variable) (cty.Value, hcl.Diagnostics) {
	input, diags := v.value(declared)
	v.usedEarly = append(v.usedEarly, declared.Name)
	return input.Value, diags
}

// all gives the value of each root variable that has one.
func (v *variables) all(root *config.Module) (map[string]eval.Input, hcl.Diagnostics) {
	v.gather()
	diags, inputs := slices.Clone(v.diags), map[string]eval.Input{}
	for _, name := range slices.Sorted(maps.Keys(v.given)) {
		diags = append(diags, v.checkGiven(root, name)...)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		input, valueDiags := v.value(root.Variables[name])
		diags = append(diags, valueDiags...)
		if input.Value != cty.NilVal {
			inputs[name] = input
		}
	}
	return inputs, diags
}

func (v *variables) checkGiven(root *config.Module, name string) hcl.Diagnostics {
	given, declared := v.given[name], root.Variables[name]
	switch hint := diag.Suggest(name, maps.Keys(root.Variables)); {
	case declared == nil && given.Origin == "-var":
		return diag.Error("Value for undeclared variable", "-var sets %q, but the root module declares no such variable.%s", name, hint)
	case declared == nil && given.Origin == "" && v.saved == nil:
		return diag.WarningAt(given.Range, "Value for undeclared variable", "The root module declares no variable %q, so this value goes unused.%s", name, hint)
	case declared == nil || v.saved == nil || declared.Ephemeral || !given.explicit:
		return nil
	}
	if input, diags := given.read(declared); diags.HasErrors() || !sameValue(declared, input.Value, v.saved[name]) {
		return diag.Error("Can't change variable when applying a saved plan", "The plan was made with another value for %q. Leave it out, or make a new plan.", name)
	}
	return nil
}

// sameValue reports whether a variable comes out as in a saved plan, which holds no value where the default applied.
func sameValue(declared *config.Variable, given, saved cty.Value) bool {
	if saved == cty.NilVal {
		saved = declared.Default
	}
	if saved == cty.NilVal {
		return false
	}
	given, givenErr := declared.Convert(given)
	saved, savedErr := declared.Convert(saved)
	return givenErr == nil && savedErr == nil && given.RawEquals(saved)
}
