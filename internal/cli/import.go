package cli

import (
	"flag"
	"time"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/diag"
	"berth/internal/engine/planner"
	"berth/internal/lang/addr"
	"berth/internal/state"
)

var importCommand = command{
	name: "import", group: stateGroup, args: "ADDRESS ID", synopsis: "Record an object that already exists",
	help: "The configuration must have a block for the address. An import block does the same as part of a plan.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		a.writeFlags(flags)
		a.engineFlags(flags)
		return func(args []string) error {
			at, err := parseInstance(args[0])
			if err != nil {
				return err
			}
			tree, err := a.load(false)
			if err != nil {
				return err
			}
			if at.Mode != addr.Managed || tree.Resource(at.Block) == nil {
				return diag.Error("Resource address does not exist in the configuration", "Write a resource block for %s first; it may be empty for now.", at.Block)
			}
			session, err := a.open(tree, "import")
			if err != nil {
				return err
			}
			in, err := a.prepare(tree, session, time.Now())
			if err != nil {
				return err
			}
			next := session.State.Clone()
			a.nameRegistries(tree, next.Registries)
			if err := a.check(diag.About(at, a.importObject(in, next, at, args[1]))); err != nil {
				return err
			}
			if err := a.save(session, next); err != nil {
				return err
			}
			a.human.Success("Import successful!\n\n%s is now in the state. Run \"berth plan\" to see how it differs from its block.", at)
			return nil
		}
	},
}

func (a *app) importObject(in planner.Inputs, s *state.State, at addr.Instance, id string) hcl.Diagnostics {
	if s.Objects[at.Current()] != nil {
		return diag.Error("Resource already managed by berth", `The state already has an object at %s. To import another there, first run "berth state rm".`, at)
	}
	e := in.OverState(s, a.workspace())
	defer func() { a.view.Diagnostics(diag.AsWarnings(in.Broker.CloseEphemeral())) }()
	block, keyed, _ := in.Program.ProviderOf(at.Block)
	if instance := e.Find(at); instance != nil && keyed {
		configured, diags := instance.Provider()
		block = configured.Addr
		if diags.HasErrors() {
			return diags
		}
	} else if instance == nil && e.Certain(at.Block) {
		return diag.Error("Resource address does not exist in the configuration", "The block's count or for_each does not give %s, so the next apply would destroy it.", at)
	}
	h, diags := in.Broker.HandleAt(e, block, at.Resource)
	if h == nil {
		return append(e.Diagnostics(), diags...)
	}
	object, diags := h.Import(id)
	if diags.HasErrors() {
		return diags
	}
	if object.Value.IsNull() {
		return diag.Error("Cannot import non-existent remote object", "There is no %s with the id %q. Check the id, and the provider's account and region.", at.Type, id)
	}
	record, err := state.Object{Provider: block, Private: object.Private}.WithValue(h.Schema, h.Marked(object.Value, nil), nil)
	s.Set(at.Current(), record)
	return append(diags, diag.From("Cannot record the object", err)...)
}
