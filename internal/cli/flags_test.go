package cli

import (
	"testing"

	"berth/internal/base/term"
)

func TestNoColorTakesAValue(t *testing.T) {
	for _, c := range []struct {
		words          []string
		terminal, want term.Palette
	}{
		{[]string{"-no-color"}, true, false},
		{[]string{"-no-color=false"}, true, true},
		{[]string{"-no-color", "-no-color=false"}, true, true}, // As when the first comes from TF_CLI_ARGS.
		{[]string{"-no-color=false"}, false, false},
	} {
		a := newApp()
		a.human.Color = c.terminal
		flags, _ := a.flagsOf(&planCommand)
		if err := flags.Parse(c.words); err != nil || a.human.Color != c.want {
			t.Errorf("%v with colour %t at the terminal: got colour %t, %v", c.words, c.terminal, a.human.Color, err)
		}
	}
}
