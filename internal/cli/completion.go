package cli

import (
	"flag"
	"slices"
	"strings"

	"berth/internal/base/diag"
)

// Each script asks berth for the candidates, so that none goes stale.
var completionScripts = map[string]string{
	"bash": `_berth() { mapfile -t COMPREPLY < <(berth completion -words -- "${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _berth berth`,
	"zsh": `_berth() { compadd -- ${(f)"$(berth completion -words -- "${(@)words[2,CURRENT]}")"} || _files; }
compdef _berth berth`,
	"fish": `complete -c berth -a '(berth completion -words -- (commandline -opc)[2..] (commandline -ct | string collect -a))'`,
}

func completionCommand() command {
	return command{
		name: "completion", resultOnly: true, group: otherGroup, args: "[SHELL...]", synopsis: "Write the completion script for bash, zsh or fish",
		help: `Load it from your shell's start-up file, as in: eval "$(berth completion bash)"`,
		setup: func(a *app, flags *flag.FlagSet) func([]string) error {
			words := flags.Bool("words", false, "List what could complete the last argument. The scripts use this.")
			return func(args []string) error {
				if *words {
					for _, candidate := range a.complete(args) {
						a.human.Result("%s", candidate)
					}
					return nil
				}
				script, known := completionScripts[strings.Join(args, " ")]
				if !known {
					return diag.Error("Unknown shell", "Name one of bash, zsh and fish.")
				}
				a.human.Result("%s", script)
				return nil
			}
		},
	}
}

func (a *app) complete(words []string) (candidates []string) {
	if len(words) == 0 {
		words = []string{""}
	}
	last := words[len(words)-1]
	before := slices.DeleteFunc(slices.Clone(words[:len(words)-1]), func(word string) bool { return strings.HasPrefix(word, "-") })
	if c := find(before); c != nil && strings.HasPrefix(last, "-") {
		flags, _ := a.flagsOf(c)
		flags.VisitAll(func(f *flag.Flag) { candidates = append(candidates, "-"+f.Name) })
	}
	for _, c := range commands() {
		if name := strings.Fields(c.name); len(name) > len(before) && slices.Equal(name[:len(before)], before) && c.group != unlistedGroup {
			candidates = append(candidates, name[len(before)])
		}
	}
	slices.Sort(candidates)
	return slices.DeleteFunc(slices.Compact(candidates), func(candidate string) bool { return !strings.HasPrefix(candidate, last) })
}
