package cli

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/aws/session"
	"berth/internal/base/diag"
	"berth/internal/engine/apply"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/config"
	"berth/internal/provider/standin"
)

// sandboxFiles takes the files that a data source would write.
var sandboxFiles = standin.Files(filepath.Join(sandboxDir, "files"))

func (a *app) provisionersFlag(flags *flag.FlagSet) {
	flags.BoolVar(&a.runProvisioners, "run-provisioners", false,
		"With -sandbox, run local-exec provisioners instead of skipping them. They get the sandbox's endpoint and keys, and can change anything else.")
}

func errProvisionersNeedSandbox() error {
	return diag.Error("-run-provisioners needs -sandbox", "Outside the sandbox, provisioners always run. Leave the option out.")
}

// sandboxEnv leaves a plugin or a command no way to a real account.
func sandboxEnv(environment []string, url string) []string {
	return append(slices.DeleteFunc(environment, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "AWS_") && name != "AWS_REGION" && name != "AWS_DEFAULT_REGION"
	}),
		"AWS_ENDPOINT_URL="+url, "AWS_ACCESS_KEY_ID="+session.SandboxKey, "AWS_SECRET_ACCESS_KEY="+session.SandboxKey,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
}

func (a *app) provisioning() apply.Provisioning {
	switch {
	case !a.sandbox:
		return apply.Provisioning{}
	case !a.runProvisioners:
		return apply.Provisioning{Skip: true}
	}
	return apply.Provisioning{Confine: func(environment []string) []string {
		return sandboxEnv(append([]string{"AWS_DEFAULT_REGION=" + session.SandboxRegion}, environment...), a.sandboxURL)
	}}
}

// skippedInSandbox lists the work in a plan that would change something outside the sandbox, and so is not done.
func (a *app) skippedInSandbox(root *config.Tree, made *plan.Plan) hcl.Diagnostics {
	if !a.sandbox {
		return nil
	}
	var lines []string
	for _, c := range made.Changes {
		if c.Action == plan.NoOp {
			continue
		}
		if standin.Needed(c.Provider.Provider) && c.Action != plan.Read {
			lines = append(lines, c.Addr.Static().String()+" is a stand-in: it is only recorded, with made-up results")
		}
		if !a.runProvisioners && hasProvisioners(root, c) {
			lines = append(lines, "the local-exec provisioner of "+c.Addr.Static().String()+" is skipped; -run-provisioners has an apply run it")
		}
	}
	for _, stand := range a.standIns() {
		for _, name := range stand.MadeUp() {
			lines = append(lines, name+" is not read: its results are made up")
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	return diag.Warning("The sandbox skips part of this configuration",
		"It changes nothing outside %s/, so:\n\n  - %s", sandboxDir, strings.Join(slices.Compact(lines), "\n  - "))
}

func (a *app) standIns() []*standin.Provider {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.stoodIn)
}

// hasProvisioners reports whether a change would run any.
func hasProvisioners(root *config.Tree, c *plan.Change) bool {
	var provisioners []*config.Provisioner
	if block := root.Resource(c.Addr.Block); block != nil {
		provisioners = block.Provisioners
	} else if removed, _ := planner.RemovedBlock(root, c.Addr.Instance); removed != nil {
		provisioners = removed.Provisioners
	}
	return slices.ContainsFunc(provisioners, func(p *config.Provisioner) bool {
		return c.Action == plan.Replace || p.OnDestroy && c.Action == plan.Delete || !p.OnDestroy && c.Action == plan.Create
	})
}
