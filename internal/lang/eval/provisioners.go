package eval

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
	"berth/internal/lang/schema"
)

// checkProvisioners finds a missing or unknown argument now. At apply, the failure would taint the object that was just created.
func (c *compiler) checkProvisioners(provisioners []*config.Provisioner) {
	for _, provisioner := range provisioners {
		var arguments hcl.BodySchema
		for name, attr := range LocalExecSchema.Attributes {
			arguments.Attributes = append(arguments.Attributes, hcl.AttributeSchema{Name: name, Required: attr.Required})
		}
		_, diags := provisioner.Body.Content(&arguments)
		c.diags = append(c.diags, diags...)
	}
}

// lookUpOwn serves a provisioner that names its own block with a key, which must be its own instance's.
func (s scope) lookUpOwn() (cty.Value, []string) {
	switch s.key.Kind() {
	case addr.KindNone:
		return cty.DynamicVal, nil
	case addr.KindInt:
		return s.self, []string{strconv.Itoa(s.key.Index())}
	default:
		return s.self, []string{s.key.Name()}
	}
}

func (s scope) checkOwnKeys(needs *uses) (diags hcl.Diagnostics) {
	for _, r := range needs.refs {
		if r.kind != refOwn {
			continue
		}
		if key, _, _ := s.narrow(r, s.expansion.expansion); key != s.key {
			diags = append(diags, diag.ErrorAt(r.at, "Self-referential block",
				"A provisioner can read only its own instance of its block, because another may not exist yet. "+
					"Use self, or move the command to a terraform_data.")...)
		}
	}
	return diags
}

// AwaitProvisioners reads what the block's provisioners will need, so that it is ordered before them.
func (i *Instance) AwaitProvisioners() (diags hcl.Diagnostics) {
	s := i.scope
	s.self = cty.DynamicVal
	for _, needs := range i.resource.provisioners {
		_, contextDiags := s.context(needs)
		diags = append(append(diags, contextDiags...), s.checkOwnKeys(needs)...)
	}
	return diags
}

// Provisioner evaluates the arguments of the block's provisioner at a position.
func (i *Instance) Provisioner(position int, block *schema.Block, self cty.Value) (cty.Value, hcl.Diagnostics) {
	s := i.scope
	s.self = self
	return s.body(i.resource.provisioners[position], i.Config.Provisioners[position].Body, block)
}

// DestroyProvisioner evaluates a destroy-time provisioner, whose instance may no longer be in the
// configuration. declaredIn is the static module that holds the provisioner.
func (e *Evaluator) DestroyProvisioner(
	declaredIn addr.Module, provisioner *config.Provisioner, key addr.Key, block *schema.Block, self cty.Value,
) (cty.Value, hcl.Diagnostics) {
	c, m := scratch(), e.program.module(declaredIn)
	anything := hcl.StaticExpr(cty.DynamicVal, hcl.Range{})
	needs := c.leaves(site{module: m, decl: c.newDecl("", hcl.Range{}), self: true, repeats: config.Repetition{Count: anything, ForEach: anything}},
		config.Leaves(provisioner.Body))
	if c.diags.HasErrors() {
		return cty.NilVal, c.diags
	}
	return scope{in: &moduleInstance{evaluator: e, module: m}, node: &Node{}, key: key, self: self}.body(needs, provisioner.Body, block)
}

// LocalExecSchema is the shape of a local-exec block.
var LocalExecSchema = &schema.Block{Attributes: map[string]*schema.Attribute{
	"command":     {Type: cty.String, Required: true},
	"interpreter": {Type: cty.List(cty.String), Optional: true},
	"working_dir": {Type: cty.String, Optional: true},
	"environment": {Type: cty.Map(cty.String), Optional: true},
	"quiet":       {Type: cty.Bool, Optional: true},
}}
