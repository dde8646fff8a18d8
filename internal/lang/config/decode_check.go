package config

import (
	"github.com/hashicorp/hcl/v2"

	"berth/internal/lang/addr"
)

func (d *decoder) conditions(blocks []*hcl.Block) []*Condition {
	var conditions []*Condition
	for _, block := range blocks {
		decl := declaration{block}
		f := d.read(decl, schemaOf("condition error_message"))
		if !d.require(decl, f, "condition", "error_message") {
			continue
		}
		condition := &Condition{Test: f.expr("condition"), Message: f.expr("error_message"), Range: block.DefRange}
		if len(condition.Test.Variables()) == 0 {
			d.fail(condition.Test.Range(), "Invalid "+block.Type+" expression",
				"This condition refers to nothing, so its result can never change. Make it test a value from the configuration.")
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

// resourceConditions also refuses a condition that names its own resource.
func (d *decoder) resourceConditions(own addr.Resource, lifecycle fields, blockType string) []*Condition {
	conditions := d.conditions(lifecycle.blocks[blockType])
	for _, condition := range conditions {
		for _, expr := range []hcl.Expression{condition.Test, condition.Message} {
			for _, ref := range expr.Variables() {
				if resource, _ := resourceOf(ref); resource == own {
					d.fail(expr.Range(), "Invalid reference in "+blockType, "%s cannot use its own attributes here. A postcondition can use self.", own)
					break
				}
			}
		}
	}
	return conditions
}

func (d *decoder) check(decl declaration) {
	f := d.read(decl, schemaOf("", "data type name", "assert"))
	check := &Check{Name: d.label(decl, 0, "Invalid check block name"), Asserts: d.conditions(f.blocks["assert"]), Range: decl.header()}
	if block := d.atMostOne(f.blocks["data"], "Multiple data resource blocks"); block != nil {
		check.Data = d.resource(declaration{block}, addr.Data, check)
	}
	if len(f.blocks["assert"]) == 0 {
		d.fail(check.Range, "Zero assert blocks", "A check block needs at least one assert block.")
	}
	d.module.Checks[check.Name] = check
}
