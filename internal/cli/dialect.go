package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/aws/session"
	"berth/internal/backend/local"
	"berth/internal/base/diag"
	"berth/internal/base/term"
	"berth/internal/engine/broker"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/config/v011"
	"berth/internal/lang/schema"
	"berth/internal/provider"
	"berth/internal/state"
)

// oldStateHead is how a state starts that Terraform 0.11 wrote first. A large state is not worth decoding twice.
var oldStateHead = regexp.MustCompile(`^\s*\{\s*"version"\s*:\s*(3\b|4,\s*"berth":\s*\{\s*"from_format_3":\s*true)`)

// dialects holds what decides whether a module is read as Terraform 0.11.
type dialects struct {
	chosen config.Dialect
	state  *state.State // Nil until one is opened.
	// askedForState says that the root module fits both dialects, so the state has the last word.
	askedForState bool
	announced     bool
	held          hcl.Diagnostics // Warnings that stand only if the state agrees with the reading.
	unknownTypes  hcl.Diagnostics // Why schemas that a translation asked for could not be had.
}

func (a *app) dialectFlag(flags *flag.FlagSet) {
	flags.Func("dialect", "Read the root module in this `language`, 0.11 or modern, whatever it looks like.", func(text string) error {
		a.dialects.chosen = config.Dialect(text)
		if a.dialects.chosen != config.Legacy && a.dialects.chosen != config.Modern {
			return errors.New("it must be 0.11 or modern")
		}
		return nil
	})
}

// hasOldState looks at the local state until the real one is open.
func (a *app) hasOldState() bool {
	a.dialects.askedForState = true
	if open := a.dialects.state; open != nil || a.sandbox {
		return open != nil && open.BeganOld
	}
	path := cmp.Or(a.statePath, local.StateFile)
	if a.statePath == "" && a.workspace() != "default" {
		path = filepath.Join(local.WorkspaceDir, a.workspace(), local.StateFile)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false // Opening the state reports it.
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 256)) // As above.
	head, _ = config.Decode(head)
	return oldStateHead.Match(head)
}

// holdBack keeps the warnings that say how a module is read, while a backend's state may yet change that.
func (a *app) holdBack(tree *config.Tree, diags hcl.Diagnostics) (rest hcl.Diagnostics) {
	for _, d := range diags {
		if d.Summary == config.TwoReadings && a.dialects.askedForState && tree.Module.Backend != nil {
			a.dialects.held = append(a.dialects.held, d)
		} else {
			rest = append(rest, d)
		}
	}
	return rest
}

// settleDialect loads the configuration again, in place, if the state that is now open changes how it reads.
func (a *app) settleDialect(tree *config.Tree, open *state.State) error {
	a.dialects.state = open
	if !a.dialects.askedForState || open.BeganOld == (tree.Module.Translation != nil) {
		return a.check(a.dialects.held)
	}
	a.variables.given = nil
	again, diags := a.loadWith(a.installer.Resolve)
	*tree = *again
	for _, child := range tree.Children {
		child.Parent = tree
	}
	if !a.dialects.announced { // The command works on state alone.
		return nil
	}
	a.announceDialect(tree)
	return a.check(diags)
}

// schemaSource serves a translation from providers of its own, which start only if it asks.
func (a *app) schemaSource() (lookUp func(v011.Subject) *schema.Block, done func()) {
	var providers *broker.Broker
	a.dialects.unknownTypes = nil
	lookUp = func(of v011.Subject) *schema.Block {
		if providers == nil {
			providers = broker.New(context.WithoutCancel(a.ctx), a.secrets, broker.Options{Stop: a.stop, New: func(at addr.Provider) provider.Provider {
				return a.newProvider(config.Requirement{Provider: at}, session.Options{Version: Version, Log: a.log, Notify: a.notices})
			}})
		}
		t := broker.Type{Provider: addr.ImpliedProvider(of.Provider), Mode: addr.Managed, Name: of.Type}
		if of.Type == "" {
			block, err := providers.ProviderSchema(t.Provider)
			a.dialects.unknownTypes = append(a.dialects.unknownTypes, diag.From("Cannot read a provider's schema", err)...)
			return block
		} else if of.Data {
			t.Mode = addr.Data
		}
		found, diags := providers.Schema(t)
		if diags.HasErrors() { // A command that needs the type reports it.
			a.dialects.unknownTypes = append(a.dialects.unknownTypes, diags...)
			return nil
		}
		return found.Block
	}
	return lookUp, func() {
		if providers != nil {
			_ = providers.Close() // They have only answered questions.
		}
	}
}

// announceDialect gives a line to each module that is read as 0.11 for a reason other than its caller.
// The lines go to standard error, as some commands' output is read by programs.
func (a *app) announceDialect(tree *config.Tree) {
	a.dialects.announced = true
	said := map[string]bool{}
	var visit func(*config.Tree)
	visit = func(t *config.Tree) {
		if translation := t.Module.Translation; translation != nil && !said[t.Module.Dir] && (t.Parent == nil || t.Parent.Module.Translation == nil) {
			name := "the root module"
			said[t.Module.Dir] = true
			if t.Parent != nil {
				name = t.Path.String()
			}
			line := fmt.Sprintf(`Reading %s as Terraform 0.11, since %s. "berth upgrade" shows its modern form.`, name, translation.Reason)
			if a.stream {
				a.view.Say("%s", line)
			} else {
				_, _ = fmt.Fprintln(a.human.Err, term.Clean(line))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(t.Children)) {
			visit(t.Children[name])
		}
	}
	visit(tree)
}
