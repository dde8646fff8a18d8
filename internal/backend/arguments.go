package backend

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/environ"
	"berth/internal/lang/schema"
)

// Arguments is a backend's configuration, without marks. What is absent reads as empty.
type Arguments struct {
	cty.Value
	Env environ.Env
}

// Declare builds a schema of optional arguments from their names, grouped by type.
func Declare(names map[string]cty.Type) *schema.Block {
	block := &schema.Block{Attributes: map[string]*schema.Attribute{}}
	for group, ty := range names {
		for name := range strings.FieldsSeq(group) {
			block.Attributes[name] = &schema.Attribute{Type: ty, Optional: true}
		}
	}
	return block
}

// Get is one argument, or one part of an argument.
func (a Arguments) Get(name string) Arguments {
	if !a.Set() {
		return a
	}
	return Arguments{a.GetAttr(name), a.Env}
}

// Set reports whether there is a value.
func (a Arguments) Set() bool { return a.Value != cty.NilVal && !a.IsNull() }

// Text is a string argument, or else the first of some environment variables that is set.
func (a Arguments) Text(name string, variables ...string) string {
	if value := a.Get(name); value.Set() {
		return value.AsString()
	}
	for _, variable := range variables {
		if text := a.Env.Get(variable); text != "" {
			return text
		}
	}
	return ""
}

// Flag is a boolean argument.
func (a Arguments) Flag(name string) bool { return a.Get(name).Set() && a.Get(name).True() }

// Number is a numeric argument.
func (a Arguments) Number(name string) (n int, set bool) {
	if value := a.Get(name); value.Set() {
		whole, _ := value.AsBigFloat().Int64()
		return int(whole), true
	}
	return 0, false
}

// List is a list or set of strings.
func (a Arguments) List(name string) (list []string) {
	if value := a.Get(name); value.Set() {
		for _, element := range value.Elements() {
			if !element.IsNull() {
				list = append(list, element.AsString())
			}
		}
	}
	return list
}

// Map is a map of strings.
func (a Arguments) Map(name string) map[string]string {
	texts := map[string]string{}
	if value := a.Get(name); value.Set() {
		for key, element := range value.Elements() {
			if !element.IsNull() {
				texts[key.AsString()] = element.AsString()
			}
		}
	}
	return texts
}
