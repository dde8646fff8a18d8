package apply

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/base/environ"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/engine/provision"
	"berth/internal/lang/config"
	"berth/internal/lang/eval"
)

// Provisioning says how provisioners run.
type Provisioning struct {
	Env  environ.Env
	Skip bool
	// Confine, if set, has the last word on a command's environment.
	Confine func(environment []string) []string
}

func onCreate(provisioner *config.Provisioner) bool { return !provisioner.OnDestroy }

// provision runs the creation-time provisioners, up to the first that fails.
func (w *writer) provision(self cty.Value) (diags hcl.Diagnostics) {
	for position, provisioner := range w.instance.Config.Provisioners {
		if onCreate(provisioner) && !diags.HasErrors() {
			arguments, argumentDiags := w.instance.Provisioner(position, eval.LocalExecSchema, self)
			diags = append(diags, w.step.runProvisioner(provisioner, arguments, argumentDiags)...)
		}
	}
	return diags
}

// provisionDestroy runs the destroy-time provisioners of the object's block, or of the removed block that stands for it.
func (s *step) provisionDestroy() (diags hcl.Diagnostics) {
	at := s.change.Addr
	var provisioners []*config.Provisioner
	declaredIn := at.Module.Static()
	if block := s.applier.options.Inputs.Program.Tree.Resource(at.Block); block != nil {
		provisioners = block.Provisioners
	} else if removed, module := planner.RemovedBlock(s.applier.options.Inputs.Program.Tree, at.Instance); removed != nil {
		provisioners, declaredIn = removed.Provisioners, module
	}
	for _, provisioner := range provisioners {
		if provisioner.OnDestroy && !diags.HasErrors() {
			arguments, argumentDiags := s.applier.evaluator.DestroyProvisioner(declaredIn, provisioner, at.Key, eval.LocalExecSchema, s.change.Before)
			diags = append(diags, s.runProvisioner(provisioner, arguments, argumentDiags)...)
		}
	}
	return diags
}

func (s *step) runProvisioner(provisioner *config.Provisioner, arguments cty.Value, diags hcl.Diagnostics) hcl.Diagnostics {
	if diags.HasErrors() {
		return diags
	}
	if s.applier.options.Provisioning.Skip {
		s.begin()
		s.emit(plan.Output, "Skipped, because it could change something outside the sandbox.")
		return nil
	}
	return s.broker.Command(func(ctx context.Context) hcl.Diagnostics {
		s.begin()
		how := s.applier.options.Provisioning
		err := provision.Run(ctx, how.Env, arguments, how.Confine, func(line string) { s.emit(plan.Output, line) })
		failure := diag.At(provisioner.Range, diag.From("local-exec provisioner error", err))
		if provisioner.Continue {
			return diag.AsWarnings(failure)
		}
		return failure
	})
}
