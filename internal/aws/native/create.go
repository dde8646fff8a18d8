package native

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/retry"
	"berth/internal/aws/session"
	"berth/internal/diag"
	"berth/internal/provider"
)

// MarkKey is the tag that holds a create's token, from the call until the object is on record.
// It proves whose an object is, which its name cannot.
const MarkKey = "berth:creating"

const (
	maxTags        = 50
	createAttempts = 8
)

// creation is one attempt to create an object.
type creation[T any] struct {
	*managed[T]
	req    provider.ApplyRequest
	m      *T
	marked bool
	exists atomic.Bool
	err    error
}

// create makes one object, however many attempts that takes: after a call that went unanswered, it looks before it tries again.
func (r *managed[T]) create(ctx context.Context, env Env, req provider.ApplyRequest, noted notes) (cty.Value, hcl.Diagnostics) {
	mark := r.takesMark(req.Planned.Value)
	for attempt := 1; ; attempt++ {
		try := &creation[T]{managed: r, req: req, m: r.desired(req), marked: mark}
		diags := r.run(session.WithCaution(ctx, func() bool { return !try.exists.Load() }), env, "create", req.Planned.Value, try.m, func(c *Call) error {
			c.Token, c.Wait, c.Along, c.config, c.notes = req.Token, req.Wait, req.Along, req.Config, noted
			try.err = try.send(c)
			return try.err
		})
		switch {
		case try.exists.Load():
			return r.settle(req.Planned.Value, try.m), diags
		case try.marked && retry.Is(try.err, "AccessDenied", "AccessDeniedException", "UnauthorizedOperation"):
			mark = false // The policy may allow the create and not the tag.
			continue
		case !errors.Is(try.err, session.ErrUnanswered) || attempt == createAttempts:
			return req.Prior, diags
		case !try.marked && r.takesMark(req.Planned.Value):
			return req.Prior, append(diags, diag.Warning("This object may exist without a record",
				"Its create got no answer, and it could not be tagged as berth's. Look for it before you apply again; if it exists, import it or delete it.")...)
		}
		provider.Report(ctx, "the create got no answer, so berth looks whether it happened")
		if provider.Sleep(ctx, 100*time.Millisecond<<attempt) != nil {
			return req.Prior, diags
		}
		if value, resumeDiags, done := r.resume(ctx, env, req, noted); done {
			return value, resumeDiags
		}
	}
}

// takesMark reports whether a create needs a mark and can have one. A generated name is proof already.
func (r *managed[T]) takesMark(planned cty.Value) bool {
	_, _, generated := r.generatedName(planned)
	return taggedPart(new(T)) != nil && !generated && (r.def.Find != nil || r.def.Candidates != nil)
}

func (try *creation[T]) send(c *Call) error {
	c.created = func() {
		if !try.exists.Swap(true) && try.req.Created != nil {
			try.req.Created(try.settle(try.req.Planned.Value, try.m))
		}
	}
	tagged := taggedPart(try.m)
	if tagged != nil {
		tagged.TagsAll = c.Session.Tags.WithDefaults(tagged.Tags)
		if try.marked = try.marked && len(tagged.TagsAll) < maxTags; try.marked {
			tagged.TagsAll[MarkKey] = c.Token
		}
	}
	if err := try.def.Create(c, try.m); err != nil {
		return err
	}
	if c.filled && !try.marked {
		try.exists.Store(true)
		return nil
	}
	c.Created()
	if !c.filled {
		if err := try.readBack(c, try.m); err != nil {
			return err
		}
	}
	if try.marked {
		try.unmark(c, tagged)
	}
	return nil
}

func (try *creation[T]) unmark(c *Call, tagged *Tagged) {
	if err := try.def.Tag(c, try.m, nil, []string{MarkKey}); err != nil {
		c.Warn("A temporary tag is left", "The tag %s could not be removed (%s). It does no harm, and can be removed by hand.", MarkKey, retry.Describe(err))
	}
	tagged.TagsAll = maps.Clone(tagged.TagsAll)
	delete(tagged.TagsAll, MarkKey)
}

// resume finishes a create whose first call took effect unanswered. done is false if there is no object, so that it can be tried again.
func (r *managed[T]) resume(ctx context.Context, env Env, req provider.ApplyRequest, noted notes) (value cty.Value, diags hcl.Diagnostics, done bool) {
	found, diags := r.Recover(ctx, env, provider.RecoverRequest{Planned: req.Planned.Value, Token: req.Token})
	if diags.HasErrors() || found.Value.IsNull() {
		return req.Prior, diags, diags.HasErrors()
	}
	if found.Incomplete {
		value, diags = r.delete(ctx, env, provider.ApplyRequest{Prior: found.Value, Planned: provider.Object{Value: req.Prior}}, noted)
		return value, diags, diags.HasErrors()
	}
	if req.Created != nil {
		req.Created(found.Value)
	}
	req.Prior, req.Planned.Value = found.Value, r.object().Settle(req.Planned.Value, found.Value)
	value, diags = r.update(ctx, env, req, noted)
	return value, diags, true
}

// generatedName reports whether an object's name is left to berth, and gives the attribute and the prefix.
func (r *managed[T]) generatedName(planned cty.Value) (attribute, prefix string, generated bool) {
	text := func(name string) string {
		if value := planned.GetAttr(name); value.IsKnown() && !value.IsNull() {
			return value.AsString()
		}
		return ""
	}
	for _, name := range []string{"name", "key_name", "statement_id"} {
		if planned.Type().HasAttribute(name+"_prefix") && text(name) == "" {
			return name, cmp.Or(text(name+"_prefix"), r.def.NamePrefix), true
		}
	}
	return "", "", false
}
