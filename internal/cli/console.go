package cli

import (
	"flag"
	"io"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	xterm "golang.org/x/term"

	"berth/internal/engine/planner"
	"berth/internal/lang/config"
	"berth/internal/lang/eval"
	"berth/internal/lang/funcs"
	"berth/internal/render"
)

var consoleCommand = command{
	name: "console", resultOnly: true, group: otherGroup, synopsis: "Try expressions against the configuration and state",
	help: `It reads one expression at a time, until "exit" or the end of input. From a pipe, it shows only the last result.`,
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.stateFlags(flags)
		a.diagnosticFlags(flags)
		return func([]string) error {
			e, err := a.consoleEvaluator()
			if err != nil {
				return err
			}
			if isTerminal(os.Stdin) {
				return a.converse(e)
			}
			result := ""
			for {
				text, more := readExpression(func(bool) (string, error) { return a.stdin.ReadString('\n') })
				if text != "" {
					if result, err = evaluate(e, text); err != nil {
						return err
					}
				}
				if !more {
					a.human.Print(result + "\n")
					return nil
				}
			}
		}
	},
}

func (a *app) consoleEvaluator() (*eval.Evaluator, error) {
	tree, err := a.load(true)
	if err != nil {
		return nil, err
	}
	session, err := a.open(tree, "")
	if err != nil {
		return nil, err
	}
	in, err := a.inputs(tree, time.Time{})
	if err != nil {
		return nil, err
	}
	if err := a.startBroker(tree, true); err != nil {
		return nil, err
	}
	for name, declared := range tree.Module.Variables {
		if _, given := in.Variables[name]; !given && declared.Default == cty.NilVal {
			in.Variables[name] = eval.Input{Value: cty.DynamicVal}
		}
	}
	in.Broker, in.Functions = a.broker, funcs.Table(funcs.Env{Console: true})
	stored := session.Latest()
	return in.Evaluator(eval.Reading, a.workspace(), func(instance *eval.Instance) eval.Outcome { return planner.FromState(a.broker, stored, instance) }), nil
}

func (a *app) converse(e *eval.Evaluator) error {
	terminal := xterm.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, "")
	readLine := func(continued bool) (string, error) {
		before, err := xterm.MakeRaw(int(os.Stdin.Fd()))
		if err != nil {
			return "", err
		}
		defer func() { _ = xterm.Restore(int(os.Stdin.Fd()), before) }()
		terminal.SetPrompt("> ")
		if continued {
			terminal.SetPrompt(". ")
		}
		line, err := terminal.ReadLine()
		return line + "\n", err
	}
	for more := true; more; {
		var text string
		text, more = readExpression(readLine)
		if text != "" {
			if result, err := evaluate(e, text); a.report(err) == 0 {
				a.human.Print(result + "\n")
			}
		}
	}
	return nil
}

// readExpression reads lines until every bracket is closed.
func readExpression(readLine func(continued bool) (string, error)) (text string, more bool) {
	for {
		line, err := readLine(text != "")
		if text += line; strings.TrimSpace(text) == "exit" {
			return "", false
		}
		if err != nil || !unfinished(text) {
			return strings.TrimSpace(text), err == nil
		}
	}
}

func unfinished(text string) bool {
	open := 0
	tokens, _ := hclsyntax.LexExpression([]byte(text), "", hcl.InitialPos) // The parser reports what is wrong.
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace, hclsyntax.TokenOHeredoc:
			open++
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenCHeredoc:
			open--
		}
	}
	return open > 0
}

func evaluate(e *eval.Evaluator, text string) (string, error) {
	expr, diags := config.ParseExpression(text+"\n", "<console-input>", hcl.InitialPos)
	if diags.HasErrors() {
		return "", diags
	}
	value, diags := e.Expression(expr)
	if diags.HasErrors() {
		return "", diags
	}
	if ty, ok := funcs.TypeIn(value); ok {
		return render.Type(ty), nil
	}
	return render.Value(value), nil
}
