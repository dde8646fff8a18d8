package cli

import (
	"flag"
	"maps"
	"runtime"
	"slices"

	"berth/internal/lang/config"
)

// Version is berth's own version. A release build sets it.
var Version = "0.1.0"

var versionCommand = command{
	name: "version", resultOnly: true, group: otherGroup, synopsis: "Show berth's version, and those of the locked plugins",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		asJSON := flags.Bool("json", false, "Write JSON.")
		return func([]string) error {
			platform, selections := runtime.GOOS+"_"+runtime.GOARCH, a.project.LockedPlugins(a.ctx)
			if *asJSON {
				return printJSON(struct {
					Berth      string            `json:"berth_version"`
					Language   string            `json:"terraform_version"`
					Platform   string            `json:"platform"`
					Selections map[string]string `json:"provider_selections"`
				}{Version, config.LanguageVersion, platform, selections}, true)
			}
			a.human.Result("berth v%s\non %s, with the language of OpenTofu v%s", Version, platform, config.LanguageVersion)
			for _, source := range slices.Sorted(maps.Keys(selections)) {
				a.human.Result("+ provider %s v%s", source, selections[source])
			}
			return nil
		}
	},
}
