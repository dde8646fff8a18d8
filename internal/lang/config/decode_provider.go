package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfaddr "github.com/hashicorp/terraform-registry-address"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/addr"
)

// localName reports whether a provider may go by this name.
func (r *report) localName(name string, at hcl.Range) bool {
	normal, err := tfaddr.ParseProviderPart(name)
	if err != nil {
		r.fail(at, "Invalid provider local name", "%q cannot name a provider: %s.", name, err)
	} else if normal != name {
		r.fail(at, "Invalid provider local name", "Write %q as %q.", name, normal)
	}
	return err == nil && normal == name
}

func (d *decoder) requiredProviders(block *hcl.Block) {
	attrs, diags := block.Body.JustAttributes()
	d.add(diags)
	for _, attr := range inSourceOrder(attrs) {
		if !d.localName(attr.Name, attr.Expr.Range()) {
			continue
		}
		required := &RequiredProvider{Provider: addr.ImpliedProvider(attr.Name), Range: attr.Expr.Range()}
		d.module.RequiredProviders[attr.Name] = required
		pairs, diags := hcl.ExprMap(attr.Expr)
		if !diags.HasErrors() {
			for _, pair := range pairs {
				d.requirement(required, attr.Name, pair)
			}
		} else if value, diags := attr.Expr.Value(nil); !diags.HasErrors() && value.Type().IsPrimitiveType() {
			required.Version = d.constraint(value, attr.Expr.Range())
		} else {
			d.fail(attr.Expr.Range(), "Invalid required_providers object",
				`An entry is an object such as { source = "hashicorp/aws", version = "~> 6.0" }, or a version constraint alone.`)
		}
	}
}

func (d *decoder) requirement(required *RequiredProvider, localName string, pair hcl.KeyValuePair) {
	key, _ := constantString(pair.Key)
	text, isString := constantString(pair.Value)
	switch at := pair.Value.Range(); {
	case key == "version" && !isString:
		d.fail(at, "Invalid version constraint", `The version must be a literal string, such as "~> 6.0".`)
	case key == "version":
		required.Version = d.constraint(cty.StringVal(text), at)
	case key == "source" && !isString:
		d.fail(at, "Invalid source", `The source must be a literal string, such as "hashicorp/aws".`)
	case key == "source":
		provider, registry, err := addr.ParseProvider(text)
		if err != nil {
			d.fail(at, "Invalid provider source string", "%s", err)
			return
		}
		required.Provider, required.Registry = provider, registry
	case key == "configuration_aliases":
		for _, expr := range d.list(pair.Value) {
			traversal, diags := hcl.AbsTraversalForExpr(expr)
			if !d.add(diags) {
				continue
			}
			if traversal.RootName() != localName || len(traversal) > 2 || len(traversal) == 2 && stepName(traversal, 1) == "" {
				d.fail(expr.Range(), "Invalid configuration_aliases value",
					"Each entry is this provider's local name and an alias, such as %s.east.", localName)
				continue
			}
			required.Aliases = append(required.Aliases, stepName(traversal, 1))
		}
	default:
		d.fail(pair.Key.Range(), "Invalid required_providers object",
			"An entry may hold only source, version and configuration_aliases. Settings belong in a provider block.%s",
			suggest(key, "source", "version", "configuration_aliases"))
	}
}

// providerAlias is the alias of a provider block, which is part of its identity.
func providerAlias(block *hcl.Block) (alias string) {
	if block.Type != "provider" {
		return ""
	}
	content, _, _ := block.Body.PartialContent(schemaOf("alias"))
	if attr, ok := content.Attributes["alias"]; ok {
		_ = gohcl.DecodeExpression(attr.Expr, nil, &alias) // Decoding the block reports any error.
	}
	return alias
}

func (d *decoder) provider(decl declaration) {
	f := d.readMeta(decl, schemaOf("alias version for_each count depends_on source", "lifecycle", "locals"))
	if !d.localName(decl[0].Labels[0], decl.header()) {
		return
	}
	provider := &Provider{
		Name:    ProviderName{decl[0].Labels[0], constant(d, f, "alias", "")},
		ForEach: f.expr("for_each"),
		Body:    f.rest,
		Range:   decl.header(),
	}
	if expr := f.expr("alias"); expr != nil && !hclsyntax.ValidIdentifier(provider.Name.Alias) {
		d.fail(expr.Range(), "Invalid provider configuration alias", nameRule)
	}
	if expr := f.expr("version"); expr != nil {
		d.warn(expr.Range(), "Version constraints inside provider configuration blocks are deprecated", "Move this constraint to the required_providers block.")
		provider.Version = d.constantConstraint(expr)
	}
	if expr := provider.ForEach; expr != nil && provider.Name.Alias == "" {
		d.fail(expr.Range(), `Alias required when using "for_each"`, "A provider's default configuration cannot repeat. Give this block an alias.")
	} else if expr != nil && expr.Range().Filename != decl.header().Filename {
		d.fail(expr.Range(), "Unsupported override", "A provider's for_each may not be overridden. Set it in the original block.")
	}
	for _, name := range []string{"count", "depends_on", "source"} {
		if attr, ok := f.attrs[name]; ok {
			d.fail(attr.NameRange, "Reserved argument name in provider block",
				`The language reserves the name %q here. Remove it, or if the provider has such an argument, set it in a block of type "_".`, name)
		}
	}
	d.reserved(f, "provider", "lifecycle", "locals")
	d.module.Providers[provider.Name] = provider
}

// providerRef reads aws, aws.east or aws.by_region[key].
func (d *decoder) providerRef(expr hcl.Expression) (ProviderRef, bool) {
	steps, ok := d.steps(d.unquoted(expr, "references"))
	if !ok || len(steps) > 2 || steps[0].key != nil {
		d.fail(expr.Range(), "Invalid provider configuration reference",
			"Write a provider's local name, then an alias if it has one, then a key if that block has for_each: aws, aws.east or aws.by_region[each.key].")
		return ProviderRef{}, false
	}
	ref := ProviderRef{Name: ProviderName{Local: steps[0].name}, Range: expr.Range()}
	if len(steps) == 2 {
		ref.Name.Alias, ref.Key = steps[1].name, steps[1].key
	}
	return ref, d.localName(ref.Name.Local, ref.Range)
}
