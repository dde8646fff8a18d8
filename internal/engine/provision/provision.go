// Package provision runs local-exec provisioners.
package provision

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/environ"
	"berth/internal/lang/mark"
	"berth/internal/lang/schema"
)

// keptLines is how much of a failed command's output its error repeats.
const keptLines = 20

// Run runs one block's command, and hands each line of its output to say. confine may be nil.
// If any argument is sensitive, neither the command nor its output is shown.
func Run(ctx context.Context, env environ.Env, arguments cty.Value, confine func(environment []string) []string, say func(line string)) error {
	secret := arguments.ContainsMarked()
	if arguments = mark.Strip(arguments); !arguments.IsWhollyKnown() {
		return errors.New("its arguments are not all known")
	}
	cmd, err := command(ctx, env, arguments)
	if err != nil {
		return err
	}
	if confine != nil {
		cmd.Env = confine(cmd.Env)
	}
	switch {
	case secret:
		say("(output hidden: the block uses a sensitive value)")
		say = func(string) {}
	case arguments.GetAttr("quiet").RawEquals(cty.True):
		say("local-exec: Executing: Suppressed by quiet=true")
	default:
		say(fmt.Sprintf("Executing: %q", cmd.Args))
	}
	reader, writer := io.Pipe()
	cmd.Stdout, cmd.Stderr = writer, writer
	cmd.WaitDelay = 250 * time.Millisecond // A process that the command leaves running keeps the pipe open.
	last := make(chan []string)
	go func() { last <- relay(reader, say) }()
	err = cmd.Run()
	_ = writer.Close() // Closing a pipe cannot fail.
	output := <-last
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case secret:
		return fmt.Errorf("the command failed with exit status %d. Its output is hidden, because an argument is sensitive", cmd.ProcessState.ExitCode())
	default:
		return fmt.Errorf("running %q: %w. Output: %s", cmd.Args[len(cmd.Args)-1], err, strings.Join(output, "\n"))
	}
}

func command(ctx context.Context, env environ.Env, arguments cty.Value) (*exec.Cmd, error) {
	text := arguments.GetAttr("command").AsString()
	if text == "" {
		return nil, errors.New("the command is empty")
	}
	words := []string{"/bin/sh", "-c"}
	if runtime.GOOS == "windows" {
		words = []string{"cmd", "/C"}
	}
	if interpreter := arguments.GetAttr("interpreter"); !schema.Empty(interpreter) {
		words = nil
		for _, word := range interpreter.Elements() {
			if word.IsNull() {
				return nil, errors.New("interpreter holds null")
			}
			words = append(words, word.AsString())
		}
	}
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], text)...)
	cmd.Dir, cmd.Env = env.Dir, append([]string{}, env.Vars...) // A nil Env would be the process's.
	if dir := arguments.GetAttr("working_dir"); !dir.IsNull() {
		cmd.Dir = env.Path(cmp.Or(dir.AsString(), "."))
	}
	if environment := arguments.GetAttr("environment"); !environment.IsNull() {
		for name, value := range environment.Elements() {
			if !value.IsNull() {
				cmd.Env = append(cmd.Env, name.AsString()+"="+value.AsString())
			}
		}
	}
	return cmd, nil
}

func relay(output io.Reader, say func(string)) (last []string) {
	for lines := bufio.NewReaderSize(output, 64<<10); ; {
		line, _, err := lines.ReadLine() // A longer line comes in pieces.
		if err != nil {
			return last
		}
		say(string(line))
		last = append(last[max(0, len(last)-keptLines+1):], string(line))
	}
}
