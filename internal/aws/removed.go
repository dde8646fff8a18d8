package aws

import (
	"berth/internal/aws/catalog"
	"berth/internal/lang/schema"
)

// withRemoved adds a type's old arguments to the plugin's schema, unless the plugin is old enough to have them.
func (p *Provider) withRemoved(typeName string, resource *schema.Resource) *schema.Resource {
	removed, b := catalog.Of(typeName).Removed, resource.Block
	if removed == nil {
		return resource
	}
	for name := range removed.Arguments {
		if b.Has(name) {
			return resource
		}
	}
	extended, _ := p.schemasWithRemovedArguments.LoadOrStore(typeName, &schema.Resource{Version: resource.Version, Block: &schema.Block{
		Attributes: b.Attributes, Blocks: b.Blocks, Description: b.Description, Markdown: b.Markdown, Deprecated: b.Deprecated, Removed: removed,
	}})
	return extended.(*schema.Resource)
}
