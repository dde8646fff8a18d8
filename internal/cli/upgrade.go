package cli

import (
	"cmp"
	"flag"
	"path/filepath"

	"github.com/rogpeppe/go-internal/diff"

	"berth/internal/base/term"
	"berth/internal/project"
)

var upgradeCommand = command{
	name: "upgrade", group: otherGroup, synopsis: "Show or write the modern form of a Terraform 0.11 configuration",
	help: "It covers the root module, its local modules, the .tfvars files beside it and those given with -var-file.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		write := flags.Bool("write", false, "Rewrite the files instead of showing a diff.")
		var valueFiles []string
		listFlag(flags, &valueFiles, "var-file", "Upgrade the variables file at this `path` too. May be repeated.")
		a.dialectFlag(flags)
		return func([]string) error {
			u, err := a.project.Upgrade(a.ctx, valueFiles)
			if err != nil {
				return err
			}
			switch {
			case len(u.Rewrites) == 0:
				a.view.Say("Nothing to upgrade: no local module is read as Terraform 0.11. If this one was written for it, add -dialect=0.11.")
				return nil
			case *write:
				return a.succeed(u.Write(), "\nThe configuration is upgraded. Run \"berth plan\" to see that it means the same.")
			}
			a.showUpgrade(u)
			return nil
		}
	},
}

func (a *app) showUpgrade(u *project.Upgrade) {
	for _, r := range u.Rewrites {
		if name := filepath.ToSlash(r.Path); r.Secret {
			a.view.Say("%s changes too. It may hold secrets, so its lines are not shown.", name)
		} else {
			a.human.Print(term.Clean(string(diff.Diff("old/"+name, r.Before, "new/"+filepath.ToSlash(cmp.Or(r.Renamed, r.Path)), r.After))))
		}
	}
	a.view.Say("\nNothing was written. To make these changes, add -write.")
}
