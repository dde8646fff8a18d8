package aws

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/services/ec2"
	"berth/internal/lang/schema"
)

// removedFromPlugin holds the old arguments of resources that the plugin runs. It is given today's.
var removedFromPlugin = map[string]*schema.Removed{
	"aws_default_vpc": ec2.ClassicLink(),
	"aws_db_instance": {
		Arguments: map[string]cty.Type{"name": cty.String},
		Advice:    "Write db_name instead.",
		Fold:      func(old, values map[string]cty.Value) error { return schema.Rename(old, values, "name", "db_name") },
	},
	"aws_route53_zone": {
		Arguments: map[string]cty.Type{"vpc_id": cty.String, "vpc_region": cty.String},
		Advice:    "Move vpc_id and vpc_region into a vpc block.",
		Fold: func(old, values map[string]cty.Value) error {
			if schema.Unset(old["vpc_id"]) {
				return nil
			} else if !schema.Empty(values["vpc"]) {
				return errors.New("vpc_id cannot be set beside a vpc block")
			}
			values["vpc"] = cty.SetVal([]cty.Value{cty.ObjectVal(old)})
			return nil
		},
	},
}

// withRemoved adds a type's old arguments to the plugin's schema, unless the plugin is old enough to have them.
func (p *Provider) withRemoved(typeName string, resource *schema.Resource) *schema.Resource {
	removed, b := removedFromPlugin[typeName], resource.Block
	if removed == nil {
		return resource
	}
	for name := range removed.Arguments {
		if b.Has(name) {
			return resource
		}
	}
	aged, _ := p.aged.LoadOrStore(typeName, &schema.Resource{Version: resource.Version, Block: &schema.Block{
		Attributes: b.Attributes, Blocks: b.Blocks, Description: b.Description, Markdown: b.Markdown, Deprecated: b.Deprecated, Removed: removed,
	}})
	return aged.(*schema.Resource)
}
