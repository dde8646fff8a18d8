package addr

import (
	"cmp"
	"unique"
)

// Module is the path to a module instance. The zero value is the root module.
// A path with no keys also names the module as configured: see Static.
type Module struct {
	last unique.Handle[moduleStep]
}

type moduleStep struct {
	parent Module
	name   string
	key    Key
	depth  int
	text   string
}

// Root is the root module.
var Root Module

// Step is one module call in a path.
type Step struct {
	Name string
	Key  Key
}

// Child is the instance of the named call inside m.
func (m Module) Child(name string, key Key) Module {
	text := m.prefix() + "module." + name + key.String()
	return Module{unique.Make(moduleStep{parent: m, name: name, key: key, depth: m.Depth() + 1, text: text})}
}

func (m Module) step() moduleStep {
	if m.IsRoot() {
		return moduleStep{}
	}
	return m.last.Value()
}

// IsRoot reports whether m is the root module.
func (m Module) IsRoot() bool { return m == Module{} }

// Parent is the module that calls m. The root is its own parent.
func (m Module) Parent() Module { return m.step().parent }

// Name is the name of the last call in the path.
func (m Module) Name() string { return m.step().name }

// Key is the key of the last call in the path.
func (m Module) Key() Key { return m.step().key }

// Depth counts the calls in the path.
func (m Module) Depth() int { return m.step().depth }

// String is the path as written in an address; empty for the root.
func (m Module) String() string { return m.step().text }

func (m Module) prefix() string {
	if m.IsRoot() {
		return ""
	}
	return m.String() + "."
}

// Steps lists the calls from the root down.
func (m Module) Steps() []Step {
	steps := make([]Step, m.Depth())
	for ; !m.IsRoot(); m = m.Parent() {
		steps[m.Depth()-1] = Step{m.Name(), m.Key()}
	}
	return steps
}

// Join continues m with a path that is relative to it.
func (m Module) Join(steps []Step) Module {
	for _, step := range steps {
		m = m.Child(step.Name, step.Key)
	}
	return m
}

// Static drops every key, leaving the path of the module as configured.
func (m Module) Static() Module {
	if m.IsRoot() {
		return m
	}
	parent := m.Parent().Static()
	if parent == m.Parent() && m.Key() == NoKey {
		return m
	}
	return parent.Child(m.Name(), NoKey)
}

// Ancestor is the prefix of m with the given depth, or m if it is no deeper.
func (m Module) Ancestor(depth int) Module {
	for m.Depth() > depth {
		m = m.Parent()
	}
	return m
}

// Contains reports whether other is m or lies inside it.
func (m Module) Contains(other Module) bool { return other.Ancestor(m.Depth()) == m }

// Compare orders shallow paths first, then call by call.
func (m Module) Compare(other Module) int {
	if m == other {
		return 0
	}
	if order := cmp.Compare(m.Depth(), other.Depth()); order != 0 {
		return order
	}
	return cmp.Or(m.Parent().Compare(other.Parent()), cmp.Compare(m.Name(), other.Name()), m.Key().Compare(other.Key()))
}
