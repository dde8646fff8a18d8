package apply

import (
	"bytes"
	"context"

	"github.com/hashicorp/hcl/v2"

	"berth/internal/engine/plan"
	"berth/internal/lang/mark"
	"berth/internal/lang/schema"
	"berth/internal/provider"
	"berth/internal/provider/relate"
)

// patience says whether the step waits for its object to be healthy, and which other steps wait for that too.
func (w *writer) patience() relate.Patience {
	if w.facts.Await == nil {
		return relate.NoWait
	}
	asked := w.facts.Await(mark.Strip(w.config))
	if asked == relate.WaitByDefault && !w.applier.options.Wait {
		return relate.NoWait
	}
	return asked
}

// await waits until the object that the step has written is healthy, and records what the provider has learned meanwhile.
// A failure taints nothing: the object is whole, and replacing it could take down tasks that still serve.
func (w *writer) await() hcl.Diagnostics {
	h, stored := w.handle, w.applier.records.object(w.change.Addr)
	awaiter, able := h.Client.(provider.Awaiter)
	if !able || w.awaited || w.patience() == relate.NoWait {
		return nil
	}
	w.awaited = true
	request := provider.AwaitRequest{
		Type: h.Type.Name, Object: provider.Object{Value: mark.Strip(w.step.outcome), Private: stored.Private}, Created: w.step.kind == plan.StepCreate,
	}
	if w.patience() == relate.WaitByDefault && w.facts.Prerequisites != nil {
		request.Prerequisites = w.facts.Prerequisites(w.step.world(), w.step.describe(w.step.outcome))
	}
	result := request.Object
	status := func(text string) { w.step.emit(plan.Watching, text) }
	// Ctrl-C ends the wait even if this step had to go on, unless a step that must still run needs the object to be healthy.
	diags := w.step.broker.Until(w.step.stopWaiting).Call(status, func(ctx context.Context) (diags hcl.Diagnostics) {
		result, diags = awaiter.Await(ctx, request)
		return diags
	})
	if bytes.Equal(result.Private, stored.Private) && result.Value.RawEquals(request.Object.Value) {
		return diags
	}
	w.step.outcome = h.Marked(schema.UnknownAsNull(result.Value), mark.Sensitive.Paths(w.step.outcome))
	return append(diags, w.amend(provider.Object{Value: w.step.outcome, Private: result.Private})...)
}
