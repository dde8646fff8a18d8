// Package standin keeps a provider from changing the world. The real plugin still gives schemas and validates,
// but its objects are stand-ins: they are "applied" with no call at all, and read back as they were stored.
package standin

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/base/jsonvalue"
	"berth/internal/lang/addr"
	"berth/internal/lang/schema"
	"berth/internal/provider"
)

// Provider stands in for another.
type Provider struct {
	provider.Provider
	files Files
	// reads says how the real plugin may serve a data source. It is nil for a provider that is never configured.
	reads map[string]reader

	mu     sync.Mutex
	madeUp map[string]bool
}

// New wraps the provider at an address.
func New(at addr.Provider, real provider.Provider, files Files) *Provider {
	return &Provider{Provider: real, files: files, reads: readersOf(at), madeUp: map[string]bool{}}
}

// MadeUp lists, sorted, the data sources and ephemeral resources whose values have been made up.
func (p *Provider) MadeUp() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.madeUp))
}

// Configure implements provider.Provider. It configures only a plugin that is known to do nothing then:
// others log in, and some make a token as they do.
func (p *Provider) Configure(ctx context.Context, config cty.Value) (provider.Client, hcl.Diagnostics) {
	if p.reads == nil {
		return &client{provider: p}, nil
	}
	real, diags := p.Provider.Configure(ctx, config)
	return &client{provider: p, real: real}, diags
}

type client struct {
	provider *Provider
	real     provider.Client // Nil if the plugin is not configured.
}

func (c *client) shape(ctx context.Context, mode addr.Mode, typeName string) (*schema.Block, hcl.Diagnostics) {
	resource, err := c.provider.Schema(ctx, mode, typeName)
	if err != nil {
		return nil, diag.From("Provider is not available", err)
	}
	return resource.Block, nil
}

func (c *client) Upgrade(ctx context.Context, typeName string, stored provider.Stored) (provider.Upgraded, hcl.Diagnostics) {
	if c.real != nil {
		return c.real.Upgrade(ctx, typeName, stored)
	}
	block, diags := c.shape(ctx, addr.Managed, typeName)
	if block == nil {
		return provider.Upgraded{}, diags
	}
	value, err := jsonvalue.Decode(stored.JSON, block.Type())
	if err != nil {
		return provider.Upgraded{}, diag.Error("A stand-in does not fit its provider's schema",
			`Another version of the provider stored this %s: %s. Start again with "berth sandbox reset".`, typeName, err)
	}
	return provider.Upgraded{Value: value}, nil
}

func (c *client) Read(_ context.Context, _ string, prior provider.Object) (provider.Object, hcl.Diagnostics) {
	return prior, nil
}

// Plan goes by the schema where the plugin is not configured, so there an edit never forces a replacement.
func (c *client) Plan(ctx context.Context, req provider.PlanRequest) (provider.Planned, hcl.Diagnostics) {
	if c.real != nil {
		return c.real.Plan(ctx, req)
	}
	block, diags := c.shape(ctx, addr.Managed, req.Type)
	if block == nil {
		return provider.Planned{}, diags
	}
	planned := req.Proposed(block)
	if req.Prior.Value.IsNull() && !req.Config.IsNull() {
		planned = block.DeferredRead(req.Config)
	}
	return provider.Planned{Object: provider.Object{Value: planned}}, nil
}

func (c *client) Apply(_ context.Context, req provider.ApplyRequest) (provider.Object, hcl.Diagnostics) {
	result := req.Planned
	result.Value = fill(req.Type, result.Value)
	return result, nil
}

func (c *client) Import(ctx context.Context, typeName, id string) (provider.Object, hcl.Diagnostics) {
	block, diags := c.shape(ctx, addr.Managed, typeName)
	if block == nil {
		return provider.Object{}, diags
	}
	attrs := block.Empty().AsValueMap()
	if stored, has := attrs["id"]; has && stored.Type() == cty.String {
		attrs["id"] = cty.StringVal(id)
	}
	return provider.Object{Value: fill(typeName, block.DeferredRead(cty.ObjectVal(attrs)))}, nil
}

func (c *client) Move(ctx context.Context, req provider.MoveRequest) (provider.Object, hcl.Diagnostics) {
	return c.Import(ctx, req.Type, "moved")
}

func (c *client) ReadData(ctx context.Context, typeName string, config cty.Value) (cty.Value, hcl.Diagnostics) {
	if read := c.provider.reads[typeName]; read != nil {
		harmless, ok, err := read(config, c.provider.files)
		if err != nil {
			return cty.NilVal, diag.From("Cannot keep the file in the sandbox", err)
		}
		if ok {
			return c.real.ReadData(ctx, typeName, harmless)
		}
	}
	return c.makeUp(ctx, addr.Data, "data."+typeName, typeName, config)
}

func (c *client) Open(ctx context.Context, typeName string, config cty.Value) (provider.Opened, hcl.Diagnostics) {
	value, diags := c.makeUp(ctx, addr.Ephemeral, "ephemeral."+typeName, typeName, config)
	return provider.Opened{Value: value}, diags
}

func (c *client) makeUp(ctx context.Context, mode addr.Mode, label, typeName string, config cty.Value) (cty.Value, hcl.Diagnostics) {
	block, diags := c.shape(ctx, mode, typeName)
	if block == nil {
		return cty.NilVal, diags
	}
	c.provider.mu.Lock()
	defer c.provider.mu.Unlock()
	c.provider.madeUp[label] = true
	return fill(typeName, block.DeferredRead(config)), nil
}
