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

// patience says whether the step waits for its object to be healthy, and who waits with it.
func (p *putting) patience() relate.Patience {
	if p.facts.Await == nil {
		return relate.NoWait
	}
	asked := p.facts.Await(mark.Strip(p.config))
	if asked == relate.WaitByDefault && !p.Wait {
		return relate.NoWait
	}
	return asked
}

// await waits until the object that the step has put is healthy, and records what the provider has learned meanwhile.
// A failure taints nothing: the object is whole, and replacing it could take down tasks that still serve.
func (p *putting) await() hcl.Diagnostics {
	h, stored := p.handle, p.records.object(p.change.Addr)
	awaiter, able := h.Client.(provider.Awaiter)
	if !able || p.awaited || p.patience() == relate.NoWait {
		return nil
	}
	p.awaited = true
	request := provider.AwaitRequest{
		Type: h.Type.Name, Object: provider.Object{Value: mark.Strip(p.outcome), Private: stored.Private}, Created: p.action == plan.Create,
	}
	if p.patience() == relate.WaitByDefault && p.facts.Prerequisites != nil {
		request.Prerequisites = p.facts.Prerequisites(p.worlds[p.change.Provider.Provider](), p.describe(p.outcome))
	}
	result := request.Object
	// Ctrl-C ends the wait even of a step that had to go on, unless another such step needs the object to be healthy.
	diags := p.Broker.Until(p.stopWaiting).Call(func(text string) { p.tell(plan.Watching, text) }, func(ctx context.Context) (diags hcl.Diagnostics) {
		result, diags = awaiter.Await(ctx, request)
		return diags
	})
	if bytes.Equal(result.Private, stored.Private) && result.Value.RawEquals(request.Object.Value) {
		return diags
	}
	p.outcome = h.Marked(schema.UnknownAsNull(result.Value), mark.Sensitive.Paths(p.outcome))
	return append(diags, p.amend(provider.Object{Value: p.outcome, Private: result.Private})...)
}
