package cli

import (
	"flag"
	"maps"
	"os"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"berth/internal/base/diag"
	"berth/internal/base/term"
	"berth/internal/render"
	"berth/internal/render/jsonout"
	"berth/internal/state"
)

var outputCommand = command{
	name: "output", resultOnly: true, group: stateGroup, args: "[NAME]", synopsis: "Show the root module's outputs",
	help: "A sensitive output is shown only if it is named, or with -json or -show-sensitive.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.stateFlags(flags)
		a.sensitiveFlag(flags)
		asJSON := flags.Bool("json", false, "Write JSON.")
		raw := flags.Bool("raw", false, "Write one string, number or boolean as it is, for a script to read.")
		return func(args []string) error {
			if *raw && (*asJSON || len(args) == 0) {
				return diag.Error("Invalid output format", "-raw takes the name of one output, and cannot be combined with -json.")
			}
			s, err := a.project.State(a.ctx)
			switch {
			case err != nil:
				return err
			case len(args) == 1:
				return a.showOutput(s.State, args[0], *asJSON, *raw)
			case *asJSON:
				return printJSON(jsonout.Outputs(s.Outputs), true)
			case len(s.Outputs) == 0:
				return a.check(diag.Warning("No outputs found", `The state has no outputs. Declare an output block, then run "berth apply".`))
			}
			a.human.Print(a.human.OutputList(s.Outputs))
			return nil
		}
	},
}

func (a *app) showOutput(s *state.State, name string, asJSON, raw bool) error {
	output, ok := s.Outputs[name]
	switch {
	case !ok:
		return diag.Error(`Output "`+name+`" not found`,
			`The state has no such output.%s If you have just added it, run "berth apply" first.`, diag.Suggest(name, maps.Keys(s.Outputs)))
	case asJSON:
		return printJSON(jsonout.Known(output.Value), false)
	case !raw:
		a.human.Print(render.Value(output.Value) + "\n")
		return nil
	}
	value, err := convert.Convert(output.Value, cty.String)
	if err != nil || value.IsNull() {
		return diag.Error("Unsupported value for raw output",
			"-raw writes only strings, numbers and booleans, and %q is %s. Use -json.", name, output.Value.Type().FriendlyName())
	}
	if isTerminal(os.Stdout) {
		value = cty.StringVal(term.Clean(value.AsString()))
	}
	_, err = os.Stdout.WriteString(value.AsString())
	return err
}
