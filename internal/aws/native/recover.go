package native

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/provider"
	"berth/internal/schema"
)

// Recover finds the object that a create made. Its proof is the mark or a generated name; for a type that has
// neither, that all which was planned agrees. A type that cannot be looked for is one whose create can simply be repeated.
//
// The mark stays, and shows as a tag to be removed: taking it off before the object is on record could lose it again.
func (r *managed[T]) Recover(ctx context.Context, env Env, req provider.RecoverRequest) (provider.Recovered, hcl.Diagnostics) {
	planned := schema.UnknownAsNull(req.Planned)
	result := provider.Recovered{Object: provider.Object{Value: r.object().Schema.Null()}, Known: true, Incomplete: r.def.Fragile}
	if req.Exists {
		read, diags := r.read(ctx, env, provider.Object{Value: planned}, true)
		result.Object = read
		return result, diags
	}
	attribute, prefix, generated := r.generatedName(planned)
	if generated {
		attrs := planned.AsValueMap()
		attrs[attribute] = cty.StringVal((&Call{Token: req.Token}).Name("", prefix))
		planned = cty.ObjectVal(attrs)
	}
	candidates, diags := r.candidates(ctx, env, planned, req.Token, generated)
	for _, candidate := range candidates {
		m := r.decode(candidate)
		var ours bool
		diags = append(diags, r.run(ctx, env, "read", candidate, m, func(c *Call) error {
			err := r.def.Read(c, m)
			if tagged := taggedPart(m); err == nil && tagged != nil {
				ours = tagged.TagsAll[MarkKey] == req.Token
			}
			if isGone(err) {
				return nil
			}
			return err
		})...)
		if diags.HasErrors() || !ours && !generated && taggedPart(m) != nil {
			continue
		}
		read, readDiags := r.read(ctx, env, provider.Object{Value: candidate}, true)
		if diags = append(diags, readDiags...); !diags.HasErrors() && !read.Value.IsNull() && (ours || generated || !req.Refused && agrees(planned, read.Value)) {
			result.Object = read
			break
		}
	}
	return result, diags
}

// candidates gives, for each object that may be the one, the planned value with that object's id.
func (r *managed[T]) candidates(ctx context.Context, env Env, planned cty.Value, token string, generated bool) (values []cty.Value, diags hcl.Diagnostics) {
	m := r.decode(planned)
	diags = r.run(ctx, env, "look for", planned, m, func(c *Call) (err error) {
		var ids []string
		switch c.Token = token; {
		case r.def.Candidates != nil && (!generated || r.def.Find == nil):
			ids, err = r.def.Candidates(c, m)
		case r.def.Find != nil:
			ids = []string{""}
			ids[0], err = r.def.Find(c, m)
		}
		for _, id := range ids {
			if err != nil || id == "" {
				break
			}
			candidate := *m
			if globalPart(&candidate).ID = id; r.def.Import != nil {
				err = r.def.Import(c, &candidate)
			}
			if err == nil {
				values = append(values, r.object().Encode(&candidate, planned))
			}
		}
		if isGone(err) {
			return nil
		}
		return err
	})
	return values, diags
}

// agrees reports whether an object has every plain value that was planned. Reading keeps the planned spelling where it means the same.
func agrees(planned, found cty.Value) bool {
	for name, value := range planned.AsValueMap() {
		if value.Type().IsPrimitiveType() && name != "id" && !schema.Empty(value) && !value.RawEquals(found.GetAttr(name)) {
			return false
		}
	}
	return true
}
