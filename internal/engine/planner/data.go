package planner

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/engine/plan"
	"berth/internal/lang/eval"
	"berth/internal/lang/mark"
	"berth/internal/state"
)

// reading is a data source's answer, which later rounds reuse if they ask the same.
type reading struct {
	config, value cty.Value
	diags         hcl.Diagnostics
}

func (r *round) planData(instance *eval.Instance) eval.Outcome {
	config, h, diags := r.Broker.Prepare(instance)
	if h == nil {
		return eval.Outcome{Diags: diags}
	}
	at, advised, shape := instance.Addr, r.hint(instance.Addr), h.Schema.Block
	e := &entry{handle: h, instance: instance, config: config, provider: h.Block.Node, Change: &plan.Change{
		Addr: at.Current(), Provider: h.Block.Addr, Action: plan.Read, Before: shape.Null(), Advice: advised.advice(),
		Order: state.Order{Dependencies: r.Program.Dependencies(at.Block)},
	}}
	e.After = h.Marked(shape.DeferredRead(mark.Strip(config)), mark.Sensitive.Paths(config))
	switch {
	case !config.IsWhollyKnown():
		e.Reason = plan.BecauseConfigUnknown
	case instance.Waiting() || advised.deferred:
		e.Reason = plan.BecauseDependencyPending
	default:
		answer := r.read(e)
		if diags = append(diags, answer.diags...); answer.diags.HasErrors() {
			e.failed = true
		} else {
			e.After = answer.value
		}
		e.Action, e.unlisted = plan.NoOp, true
		if instance.Config.Check != nil {
			e.Reason = plan.BecauseInCheck
		}
	}
	e.unlisted = e.unlisted || r.Mode != plan.Normal
	r.add(e)
	if e.failed {
		return eval.Outcome{Diags: diags}
	}
	return eval.Outcome{Value: e.After, Diags: append(diags, instance.Postconditions(e.After)...)}
}

func (r *round) read(e *entry) *reading {
	p := r.planner
	p.mu.Lock()
	answer := p.reads[e.Addr.Instance]
	p.mu.Unlock()
	if answer != nil && answer.config.RawEquals(e.config) {
		return answer
	}
	if value, ok := r.seenBefore(e); ok {
		return &reading{value: value}
	}
	answer = &reading{config: e.config}
	answer.value, answer.diags = e.handle.ReadData(e.config)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reads[e.Addr.Instance] = answer
	return answer
}
