package cli

import (
	"flag"
	"fmt"
	"io"
	"os"

	"berth/internal/base/diag"
	"berth/internal/state"
	"berth/internal/state/format3"
)

var statePullCommand = command{
	name: "state pull", resultOnly: true, group: stateGroup, synopsis: "Write the state to standard output",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.stateFlags(flags)
		return func([]string) error {
			s, err := a.project.State(a.ctx)
			if err != nil || s.Format == 0 && s.Empty() {
				return err
			}
			data, err := s.Encode()
			if err == nil {
				_, err = os.Stdout.Write(data)
			}
			return err
		}
	},
}

// readStateFile reads a state from a file, or from standard input for "-".
func (a *app) readStateFile(path string) (*state.State, error) {
	read := func() ([]byte, error) { return os.ReadFile(path) }
	if path == "-" {
		read = func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.stdin, state.MaxSize+1)) }
	}
	data, err := read()
	if err != nil {
		return nil, diag.Failure("Cannot read the state", err)
	}
	s, err := format3.Decode(data)
	if err != nil {
		return nil, diag.Failure("Cannot read the state", fmt.Errorf("%s: %w", path, err))
	}
	if s.Format == 0 {
		return nil, diag.Error("Cannot read the state", "%s is empty.", path)
	}
	return s, nil
}

var statePushCommand = command{
	name: "state push", group: stateGroup, args: "FILE", synopsis: "Replace the state with a file",
	help: `It refuses a file of another lineage, or one that is not newer. "-" reads standard input.`,
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		force := flags.Bool("force", false, "Push whatever the file's lineage and serial are.")
		return func(args []string) error {
			pushed, err := a.readStateFile(args[0])
			if err != nil {
				return err
			}
			return a.project.Push(a.ctx, pushed, *force)
		}
	},
}
