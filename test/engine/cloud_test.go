// Package engine holds the seeded property tests of plan and apply. They run in process, against a provider
// that notices every call made in a wrong order, and that fails calls on request.
package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"berth/internal/base/diag"
	"berth/internal/lang/addr"
	"berth/internal/lang/schema"
	"berth/internal/provider"
	"berth/internal/provider/relate"
)

// An object's name, kind and pins cannot change in place. It must not outlive what it pins, and what it uses
// must exist when it is written. A fake_role has a unique name, and may be shared.
var shape = &schema.Resource{Block: &schema.Block{Attributes: map[string]*schema.Attribute{
	"id":    {Type: cty.String, Computed: true},
	"name":  {Type: cty.String, Required: true},
	"kind":  {Type: cty.Number, Optional: true},
	"value": {Type: cty.Number, Optional: true},
	"pins":  {Type: cty.List(cty.String), Optional: true},
	"uses":  {Type: cty.List(cty.String), Optional: true},
}}}

// cloud is the provider and what it manages. Methods that no test reaches are left to the nil interfaces.
type cloud struct {
	provider.Provider
	provider.Client

	mu      sync.Mutex
	objects map[string]cty.Value
	lastID  int
	faults  []string
	// failing holds the names whose calls fail. A create that fails late has made its object.
	failing map[string]failure
}

type failure uint8

const (
	early failure = iota + 1
	late
)

func newCloud() *cloud { return &cloud{objects: map[string]cty.Value{}} }

func (*cloud) Facts() *relate.Facts {
	return &relate.Facts{Types: map[string]relate.TypeFacts{"fake_role": {Shareable: true, Identity: func(o *relate.Object) string {
		return o.Value.GetAttr("name").AsString()
	}}}}
}

func (*cloud) ConfigSchema(context.Context) (*schema.Block, error) { return &schema.Block{}, nil }

func (*cloud) Schema(context.Context, addr.Mode, string) (*schema.Resource, error) { return shape, nil }

func (*cloud) ValidateConfig(context.Context, cty.Value) hcl.Diagnostics { return nil }

func (*cloud) Validate(context.Context, addr.Mode, string, cty.Value) hcl.Diagnostics { return nil }

func (c *cloud) Configure(context.Context, cty.Value) (provider.Client, hcl.Diagnostics) {
	return c, nil
}

func (*cloud) Upgrade(_ context.Context, _ string, stored provider.Stored) (provider.Upgraded, hcl.Diagnostics) {
	value, err := ctyjson.Unmarshal(stored.JSON, shape.Block.Type())
	return provider.Upgraded{Value: value}, diag.From("Damaged", err)
}

func (c *cloud) Read(_ context.Context, _ string, prior provider.Object) (provider.Object, hcl.Diagnostics) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, exists := c.objects[prior.Value.GetAttr("id").AsString()]; exists {
		return provider.Object{Value: value}, nil
	}
	return provider.Object{Value: shape.Block.Null()}, nil
}

func (*cloud) Plan(_ context.Context, req provider.PlanRequest) (provider.Planned, hcl.Diagnostics) {
	planned := provider.Planned{Object: provider.Object{Value: req.Proposed(shape.Block)},
		Replace: []cty.Path{cty.GetAttrPath("name"), cty.GetAttrPath("kind"), cty.GetAttrPath("pins")}}
	if req.Prior.Value.IsNull() {
		planned.Value = withID(req.Proposed(shape.Block), cty.UnknownVal(cty.String))
	}
	return planned, nil
}

func withID(object, id cty.Value) cty.Value {
	attrs := object.AsValueMap()
	attrs["id"] = id
	return cty.ObjectVal(attrs)
}

func ids(object cty.Value, name string) (all []string) {
	if list := object.GetAttr(name); !list.IsNull() {
		for _, id := range list.Elements() {
			all = append(all, id.AsString())
		}
	}
	return all
}

func nameOf(object cty.Value) string { return object.GetAttr("name").AsString() }

func (c *cloud) Apply(_ context.Context, req provider.ApplyRequest) (provider.Object, hcl.Diagnostics) {
	c.mu.Lock()
	defer c.mu.Unlock()
	subject, refusal := req.Planned.Value, diag.Error("Injected", "This call was told to fail.")
	if subject.IsNull() {
		subject = req.Prior
	}
	how := c.failing[nameOf(subject)]
	switch {
	case how == early || how == late && !req.Prior.IsNull():
		return provider.Object{Value: req.Prior}, refusal
	case req.Planned.Value.IsNull():
		c.remove(subject)
		return req.Planned, nil
	case req.Prior.IsNull():
		subject = c.add(req.Type, subject)
		_ = req.Created(subject) // This journal never fails.
	}
	for _, id := range slices.Concat(ids(subject, "pins"), ids(subject, "uses")) {
		if _, exists := c.objects[id]; !exists {
			c.faults = append(c.faults, fmt.Sprintf("%s was written while %s did not exist", nameOf(subject), id))
		}
	}
	c.objects[subject.GetAttr("id").AsString()] = subject
	if how == late {
		return provider.Object{Value: subject}, refusal
	}
	return provider.Object{Value: subject}, nil
}

func (c *cloud) add(typeName string, object cty.Value) cty.Value {
	for _, other := range c.objects {
		if typeName == "fake_role" && nameOf(other) == nameOf(object) {
			c.faults = append(c.faults, nameOf(object)+" was created twice")
		}
	}
	c.lastID++
	return withID(object, cty.StringVal(nameOf(object)+"#"+strconv.Itoa(c.lastID)))
}

func (c *cloud) remove(object cty.Value) {
	id := object.GetAttr("id").AsString()
	if _, exists := c.objects[id]; !exists {
		c.faults = append(c.faults, id+" was deleted twice")
	}
	delete(c.objects, id)
	for other, value := range c.objects {
		if slices.Contains(ids(value, "pins"), id) {
			c.faults = append(c.faults, fmt.Sprintf("%s was deleted while %s pinned it", id, other))
		}
	}
}
