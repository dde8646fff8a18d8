package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"berth/internal/base/diag"
	"berth/internal/base/term"
	"berth/internal/lang/config"
)

var errNoAnswer = errors.New("there was no answer")

// ask shows a question and reads a line. A secret is not echoed.
func (a *app) ask(question, detail string, secret bool) (string, error) {
	text := "\n" + a.human.Color.Bold(term.Clean(question)) + "\n"
	if detail != "" {
		text += "  " + strings.ReplaceAll(term.Clean(detail), "\n", "\n  ") + "\n\n"
	}
	a.human.Aside(text + "  " + a.human.Color.Bold("Enter a value:") + " ")
	defer a.human.Aside("\n")
	read := func() (string, error) { return a.stdin.ReadString('\n') }
	if fd := int(os.Stdin.Fd()); secret && xterm.IsTerminal(fd) {
		if before, err := xterm.GetState(fd); err == nil {
			defer func() { _ = xterm.Restore(fd, before) }()
		}
		read = func() (string, error) {
			line, err := xterm.ReadPassword(fd)
			return string(line) + "\n", err
		}
	}
	answers := make(chan string, 1)
	go func() {
		line, _ := read() // A last line needs no newline, and no line at all is no answer.
		answers <- line
	}()
	select {
	case line := <-answers:
		if line == "" {
			return "", errNoAnswer
		}
		return strings.TrimRight(line, "\r\n"), nil
	case <-a.stop:
		return "", errNoAnswer
	}
}

// confirm asks for the word yes. what names the thing that is cancelled otherwise.
func (a *app) confirm(what, question, detail string) error {
	if !a.input {
		return diag.Error(what+" needs approval", "berth cannot ask, because input is turned off. Add -auto-approve to go on without asking.")
	}
	switch answer, err := a.ask(question, detail+"\nOnly 'yes' will be accepted to approve.", false); {
	case err != nil:
		return diag.Error(what+" cancelled", "There was no answer. Where nobody can answer, add -auto-approve.")
	case strings.TrimSpace(answer) != "yes":
		a.human.Aside(fmt.Sprintf("%s cancelled.\n", what))
		return exitCode(1)
	}
	return nil
}

func (a *app) askVariable(declared *config.Variable) (string, bool) {
	if !a.input {
		return "", false
	}
	answer, err := a.ask("var."+declared.Name, declared.Description, declared.Sensitive || declared.Ephemeral)
	a.input = err == nil
	return answer, a.input
}
