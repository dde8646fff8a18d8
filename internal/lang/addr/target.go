package addr

// Target is an address that a user wrote: a module, a resource or an instance.
// It serves -target, the state commands and the ends of moved and removed blocks.
type Target struct {
	Module   Module
	Resource Resource // The zero value when the target is a module.
	Key      Key
}

// IsModule reports whether the target names a module rather than a resource.
func (t Target) IsModule() bool { return t.Resource == Resource{} }

// Instance is the target as an instance address. It is meaningless for a module.
func (t Target) Instance() Instance { return t.Resource.In(t.Module).Instance(t.Key) }

func (t Target) String() string {
	if t.IsModule() {
		return t.Module.String()
	}
	return t.Instance().String()
}

// Contains reports whether the instance is, or lies within, the target.
// A final module call or resource without a key stands for all its instances.
func (t Target) Contains(instance Instance) bool {
	if !t.IsModule() {
		return t.Module == instance.Module && t.Resource == instance.Resource && (t.Key == NoKey || t.Key == instance.Key)
	}
	module := instance.Module.Ancestor(t.Module.Depth())
	return module == t.Module || t.Module.Key() == NoKey && module.Parent() == t.Module.Parent() && module.Name() == t.Module.Name()
}

// MarshalText gives the canonical form.
func (t Target) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads the canonical form.
func (t *Target) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTarget(string(text))
	return err
}
