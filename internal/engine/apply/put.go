package apply

import (
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/engine/broker"
	"berth/internal/engine/plan"
	"berth/internal/engine/planner"
	"berth/internal/lang/eval"
	"berth/internal/lang/mark"
	"berth/internal/lang/schema"
	"berth/internal/provider"
	"berth/internal/provider/relate"
	"berth/internal/state"
)

// putting is a put step with its instance evaluated.
type putting struct {
	*step
	instance *eval.Instance
	handle   *broker.Handle
	config   cty.Value
	facts    relate.TypeFacts
	born     int
	awaited  bool
	failed   bool   // The provider has reported an error.
	token    string // Of the open intent, if there is one.
	intent   *state.Intent
}

// put evaluates the instance again, now that all it reads is known, and does what the plan says.
// ok is false without an error if the cause has been reported elsewhere.
func (s *step) put() (ok bool, diags hcl.Diagnostics) {
	c := s.change
	instance := s.evaluator.Find(c.Addr.Instance)
	if instance == nil {
		return false, diag.About(c.Addr, diag.Error("The configuration no longer gives this instance",
			"count or for_each came out differently than in the plan, as when it reads a file that has changed. Make a new plan."))
	}
	defer func() { diags = instance.Place(diags) }()
	config, h, diags := s.Broker.Prepare(instance)
	if h == nil {
		return false, diags
	}
	if !config.IsWhollyKnown() {
		return false, append(diags, diag.Error("Configuration contains unknown value", "An argument is still unknown, because it reads an object that does not exist and that this plan leaves out.")...)
	}
	h.Status = func(text string) { s.tell(plan.Waiting, text) }
	p := &putting{step: s, instance: instance, handle: h, config: config, facts: planner.FactsOf(s.Broker, h.Type.Provider).Types[planner.FactType(c.Addr.Resource)]}
	c.KeepLiveValues(p.facts, config)
	p.born = int(s.records.births.Add(1))
	// Any warnings so far were shown with the plan.
	if c.Action == plan.Read {
		diags = p.read()
	} else {
		diags = p.write()
	}
	if diags.HasErrors() {
		return instance.Config.Check != nil, diags
	}
	s.learn()
	diags = append(diags, instance.Postconditions(s.value)...)
	if p.patience() == relate.WaitByDefault && !diags.HasErrors() {
		s.release()
	}
	return true, append(diags, p.await()...)
}

func (p *putting) read() hcl.Diagnostics {
	p.begin()
	value, diags := p.handle.ReadData(p.config)
	if diags.HasErrors() {
		return diags
	}
	p.value = value
	return append(diags, p.record(provider.Object{Value: value}, false)...)
}

func (p *putting) write() hcl.Diagnostics {
	c, h := p.change, p.handle
	prior := provider.Object{Value: h.Schema.Block.Null()}
	if p.action == plan.Update {
		prior = provider.Object{Value: c.Before, Private: p.Plan.Prior.Objects[c.Addr].Private}
	}
	if p.detached != nil {
		prior = *p.detached
	}
	if c.Touched && p.action == plan.Update {
		now, diags := h.Read(prior)
		if diags.HasErrors() {
			return diags
		}
		if !now.Value.IsNull() {
			prior = provider.Object{Value: h.Marked(now.Value, mark.Sensitive.Paths(c.Before)), Private: now.Private}
		}
	}
	planned, diags := planner.Propose(h, p.instance.Config, c.Advice, prior, p.config)
	if diags.HasErrors() {
		return diags
	}
	identity := planner.Identity(p.facts, c, planned.Value)
	if p.action == plan.Create && c.CreateFirst && identity != "" && identity == c.OldIdentity {
		return diag.Error("The replacement would collide with the object that it replaces",
			"It turns out to keep its name, so it cannot be created before the old one is destroyed. Make a new plan.")
	}
	if p.facts.Shareable && identity != "" {
		object := p.shared.lock(identity)
		defer object.Unlock()
		defer func() { object.note(c, p.records.object(c.Addr), p.value) }()
		if object.made != nil || p.action == plan.Create && len(object.holders) > 0 {
			return p.join(object)
		}
	}
	if diags := p.checkPromise(planned); diags.HasErrors() {
		return diags
	}
	if diags := slices.Concat(p.checkRules(planned.Value), p.checkVacant(identity, planned.Value)); diags.HasErrors() {
		return diags
	}
	if diags := p.checkNotMoved(prior, planned.Value); diags.HasErrors() {
		return diags
	}
	if c.CreateFirst && len(c.Interim) > 0 {
		return p.linger(prior, planned)
	}
	return p.call(prior, planned)
}

// checkPromise holds the final plan to the one that the user saw.
func (p *putting) checkPromise(planned provider.Planned) hcl.Diagnostics {
	var faults []error
	if len(planned.Replace) > 0 {
		faults = append(faults, errors.New(mark.PathString(planned.Replace[0])+" now forces replacement"))
	}
	if p.change.Touched || p.detached != nil || p.change.Joins != nil {
		// The object is not as the plan saw it. So the arguments are tried on the one that the plan did see.
		var diags hcl.Diagnostics
		if planned, diags = planner.Propose(p.handle, p.instance.Config, p.change.Advice, p.reviewed(), p.config); diags.HasErrors() {
			return diags
		}
	}
	faults = append(faults, p.handle.Schema.Block.CheckCompatible(mark.Strip(p.change.After), mark.Strip(planned.Value))...)
	if len(faults) == 0 {
		return nil
	}
	return diag.Error("Provider produced inconsistent final plan",
		"Now that all its arguments are known, this object would not become what the plan showed: %s. It has been left alone. "+
			"A file that the configuration reads may have changed; otherwise this is a fault in the provider. Make a new plan.", errors.Join(faults...))
}

// reviewed is the object from which the plan worked out this change.
func (p *putting) reviewed() provider.Object {
	switch c := p.change; {
	case p.action == plan.Update:
		return provider.Object{Value: c.Before, Private: p.Plan.Prior.Objects[c.Addr].Private}
	case c.Joins != nil: // It is shown as the shared object will be.
		return provider.Object{Value: schema.UnknownAsNull(mark.Strip(c.After)), Private: c.Private}
	}
	return provider.Object{Value: p.handle.Schema.Block.Null()}
}

// checkNotMoved refuses to overwrite a guarded value that has moved since the plan read it.
func (p *putting) checkNotMoved(prior provider.Object, planned cty.Value) hcl.Diagnostics {
	if p.action != plan.Update || p.detached != nil {
		return nil
	}
	for _, m := range p.facts.Movable {
		was := mark.Strip(m.Of(prior.Value))
		if !m.Guarded || was.RawEquals(mark.Strip(m.Of(planned))) {
			continue
		}
		now, diags := p.handle.Read(prior)
		if diags.HasErrors() || now.Value.IsNull() {
			return diags
		}
		live := m.Parts(m.Of(now.Value))
		if !maps.Equal(live, m.Parts(was)) && !maps.Equal(live, m.Parts(mark.Strip(m.Of(planned)))) {
			return diag.AtPath(cty.GetAttrPath(m.Argument), diag.Error("The plan is stale",
				"%s has moved since the plan read it, and this update would undo that. It has been left alone. Plan again.", m.Argument))
		}
	}
	return nil
}

// checkVacant looks for someone else's object just before a create that would silently take it over.
func (p *putting) checkVacant(identity string, planned cty.Value) hcl.Diagnostics {
	if p.action != plan.Create || !p.facts.Overwrites || identity == "" || p.shared.wasOurs[identity] || p.change.Searched && !p.Saved {
		return nil
	}
	id, diags := planner.Search(p.handle, planned, func(id string) (bool, hcl.Diagnostics) {
		object, diags := p.handle.Import(id)
		return !diags.HasErrors() && !object.Value.IsNull(), diags
	})
	if id != "" {
		return planner.Collision([]string{"  - " + p.change.Addr.String() + " (" + id + ")"})
	}
	return diags
}

// call has the provider make the change, and records whatever comes of it.
func (p *putting) call(prior provider.Object, planned provider.Planned) hcl.Diagnostics {
	c, h, creating := p.change, p.handle, prior.Value.IsNull()
	if !creating && !c.Again && plan.Equal(prior.Value, planned.Value) { // Only what is sensitive has changed, or nothing after all.
		p.value = planned.Value
		return p.record(provider.Object{Value: planned.Value, Private: prior.Private}, false)
	}
	sensitive := mark.Sensitive.Paths(planned.Value)
	arguments, _, _ := planner.Arguments(h.Schema.Block, p.instance.Config, c.Advice, prior.Value, p.config) // Propose has reported any error.
	request := provider.ApplyRequest{Prior: prior.Value, Planned: planned.Object, Config: arguments, Token: randomHex(16)}
	request.Awaited, request.Again = p.patience() != relate.NoWait, c.Again
	for _, at := range c.Along {
		request.Along = append(request.Along, mark.Strip(p.changes[at.Current()].After))
	}
	var early cty.Value
	if creating {
		request.Created = func(value cty.Value) error {
			early = value
			return p.failure(p.store(provider.Object{Value: h.Marked(value, sensitive), Private: planned.Private}, true, ""))
		}
	}
	request.Noted = func(private []byte) error {
		planned.Private = private
		return p.note(planned.Object)
	}
	result, diags := h.Apply(request, func() hcl.Diagnostics {
		if !creating {
			return p.proceed()
		}
		p.begin()
		return p.announce(request.Token, planned.Object)
	})
	missing := result.Value == cty.NilVal || result.Value.IsNull()
	switch {
	case missing && !diags.HasErrors():
		diags = append(diags, h.Fault("Provider produced inconsistent result after apply", errors.New("it returned no object"))...)
	case !diags.HasErrors():
		diags = append(diags, p.checkResult(planned, result)...)
	}
	if missing {
		if early == cty.NilVal && p.token != "" {
			diags = append(diags, p.settleUnanswered(provider.Object{Value: planned.Value, Private: result.Private})...)
		}
		return diags
	}
	result.Value = h.Marked(schema.UnknownAsNull(result.Value), sensitive)
	p.failed = diags.HasErrors()
	provisioned := p.action == plan.Create && slices.ContainsFunc(p.instance.Config.Provisioners, onCreate)
	if diags = append(diags, p.record(result, creating && diags.HasErrors() || provisioned)...); diags.HasErrors() {
		return diags
	}
	if provisioned {
		if diags = append(diags, p.await()...); diags.HasErrors() {
			return diags
		}
		result.Private = p.records.object(c.Addr).Private
		if diags = append(diags, p.provision(result.Value)...); diags.HasErrors() {
			return diags
		}
		diags = append(diags, p.record(result, false)...)
	}
	p.value = result.Value
	return diags
}

func (p *putting) checkResult(planned provider.Planned, result provider.Object) hcl.Diagnostics {
	var faults []error
	if !result.Value.IsWhollyKnown() {
		faults = append(faults, errors.New("some attributes are still unknown"))
	} else if !result.Legacy {
		faults = p.handle.Schema.Block.CheckCompatible(mark.Strip(planned.Value), p.handle.Schema.Block.WithoutWriteOnly(result.Value))
	}
	return p.handle.Fault("Provider produced inconsistent result after apply", faults...)
}
