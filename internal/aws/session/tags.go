package session

import (
	"maps"
	"slices"
	"strings"

	"berth/internal/base/environ"
)

// TagRules is a provider block's default_tags and ignore_tags, with those from the environment.
type TagRules struct {
	defaults map[string]string
	keys     []string
	prefixes []string
}

// NewTagRules reads the rules of a provider block.
func NewTagRules(env environ.Env, settings Settings) TagRules {
	list := func(variable string) []string {
		return strings.FieldsFunc(env.Get(variable), func(r rune) bool { return r == ',' })
	}
	rules := TagRules{
		defaults: env.WithPrefix("TF_AWS_DEFAULT_TAGS_"),
		keys:     list("TF_AWS_IGNORE_TAGS_KEYS"),
		prefixes: append(list("TF_AWS_IGNORE_TAGS_KEY_PREFIXES"), "aws:"),
	}
	for _, block := range settings.DefaultTags {
		maps.Copy(rules.defaults, block.Tags)
	}
	for _, block := range settings.IgnoreTags {
		rules.keys = append(rules.keys, block.Keys...)
		rules.prefixes = append(rules.prefixes, block.KeyPrefixes...)
	}
	return rules
}

// Ignored reports whether berth must neither read nor change a tag.
func (r TagRules) Ignored(key string) bool {
	return slices.Contains(r.keys, key) || slices.ContainsFunc(r.prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Visible drops the ignored tags.
func (r TagRules) Visible(tags map[string]string) map[string]string {
	visible := maps.Clone(tags)
	maps.DeleteFunc(visible, func(key, _ string) bool { return r.Ignored(key) })
	return visible
}

// WithDefaults is every tag that a resource with these tags of its own is created with.
func (r TagRules) WithDefaults(own map[string]string) map[string]string {
	all := maps.Clone(r.defaults)
	maps.Copy(all, own)
	return all
}

// Own gives the value of the tags argument, from the tags that AWS reports and the argument's last value.
// A default tag is left out, unless the argument had it or its value differs.
func (r TagRules) Own(reported, before map[string]string) map[string]string {
	own := map[string]string{}
	for key, value := range r.Visible(reported) {
		_, written := before[key]
		if fallback, isDefault := r.defaults[key]; written || !isDefault || value != fallback {
			own[key] = value
		}
	}
	for key, value := range before {
		if r.Ignored(key) {
			own[key] = value
		}
	}
	return own
}
