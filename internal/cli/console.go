package cli

import (
	"flag"
	"io"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	xterm "golang.org/x/term"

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
			e, err := a.project.Console(a.ctx)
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
