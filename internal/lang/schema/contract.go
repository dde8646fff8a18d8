package schema

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/mark"
)

// violations collects the ways in which a provider broke its contract. They name paths and
// never values, which may be secret.
type violations []error

func (e *violations) add(path cty.Path, problem string) { *e = append(*e, errorAt(path, problem)) }

func errorAt(path cty.Path, problem string) error {
	if len(path) == 0 {
		return errors.New(problem)
	}
	return fmt.Errorf("%s: %s", mark.PathString(path), problem)
}

func (e *violations) checkType(b *Block, v cty.Value) bool {
	if v.IsNull() {
		return true
	}
	for _, err := range v.Type().TestConformance(b.Type()) {
		var path cty.Path
		if located, ok := errors.AsType[cty.PathError](err); ok {
			path = located.Path
		}
		e.add(path, err.Error())
	}
	return len(*e) == 0
}

// CheckPlan lists the ways in which a planned object departs from its configuration. For each
// argument a provider may plan the configured value, or the prior one if it means the same.
// For an omitted one it may plan an empty value, or any value if it is computed or defaulted.
func (b *Block) CheckPlan(prior, config, planned cty.Value) []error {
	var found violations
	if found.checkType(b, planned) {
		found.plannedObject(b, nil, mark.Strip(prior), mark.Strip(config), mark.Strip(planned))
	}
	return found
}

// sameShape checks what can be checked without looking inside, and tells whether to look inside.
func (e *violations) sameShape(path cty.Path, config, planned cty.Value) bool {
	switch {
	case !config.IsKnown() && planned.IsKnown():
		e.add(path, "planned a known value, but the configured value is unknown")
	case config.IsKnown() && !planned.IsKnown():
		e.add(path, "planned an unknown value, but the configured value is known")
	case config.IsNull() && !planned.IsNull():
		e.add(path, "planned to exist, but it is not configured")
	case !config.IsNull() && planned.IsNull():
		e.add(path, "planned to be absent, but it is configured")
	}
	return present(config) && present(planned)
}

func (e *violations) plannedObject(b *Block, path cty.Path, prior, config, planned cty.Value) {
	if !e.sameShape(path, config, planned) {
		return
	}
	l := b.layout()
	for _, arg := range l.arguments {
		e.plannedArgument(arg, path, field(prior, arg.name), field(config, arg.name), field(planned, arg.name))
	}
	for _, child := range l.blocks {
		wanted, got := field(config, child.name), field(planned, child.name)
		if child.unset(wanted) && (child.Computed || child.unset(got)) {
			continue
		}
		// A block that holds only defaults means the same as no block in the prior state.
		if child.Computed && present(prior) && child.unset(field(prior, child.name)) && child.unset(got) && wanted.IsWhollyKnown() {
			continue
		}
		e.plannedObjects(child.Block, child.Nesting, path.GetAttr(child.name), field(prior, child.name), wanted, got)
	}
}

func (e *violations) plannedArgument(arg argument, parent cty.Path, prior, config, planned cty.Value) {
	switch {
	case arg.WriteOnly:
		if !planned.IsNull() {
			e.add(parent.GetAttr(arg.name), "planned a value for a write-only argument")
		}
	case config.IsNull():
		if !arg.Computed && !arg.Defaulted && !Empty(planned) {
			e.add(parent.GetAttr(arg.name), "planned a value for an argument that is neither set nor computed")
		}
	case arg.Computed && config.RawEquals(cty.StringVal("")): // How modules leave a string unset.
	case agree(config, planned, filledLeaf), !prior.IsNull() && same(prior, planned):
	case arg.Nested == nil:
		e.add(parent.GetAttr(arg.name), "the planned value is neither the configured value nor the prior one")
	default:
		var inside violations
		path := parent.GetAttr(arg.name)
		inside.plannedObjects(arg.Nested.Object, arg.Nested.Nesting, path, prior, config, planned)
		e.include(inside, path, arg.Sensitive)
	}
}

// include adds the violations found inside an attribute, unless even their paths are secret.
func (e *violations) include(inside violations, path cty.Path, sensitive bool) {
	if sensitive && len(inside) > 0 {
		e.add(path, "a part of this sensitive value is inconsistent")
		return
	}
	*e = append(*e, inside...)
}

// filledLeaf lets an empty value stand for an omitted one.
func filledLeaf(config, planned cty.Value) (verdict, decided bool) {
	if config.IsNull() {
		return Empty(planned), true
	}
	return sameLeaf(config, planned)
}

func (e *violations) plannedObjects(b *Block, nesting Nesting, path cty.Path, prior, config, planned cty.Value) {
	switch {
	case nesting.single():
		e.plannedObject(b, path, prior, config, planned)
	case !e.sameShape(path, config, planned):
	case nesting == Set:
		// Elements cannot be paired, and defaults can make two of them one.
		if planned.LengthInt() > config.LengthInt() || Empty(planned) != Empty(config) {
			e.add(path, countProblem(planned, config, "configured"))
		}
	case planned.LengthInt() != config.LengthInt():
		e.add(path, countProblem(planned, config, "configured"))
	default:
		for key, wanted := range config.Elements() {
			e.plannedObject(b, step(path, config, key), element(prior, key), wanted, element(planned, key))
		}
	}
}

func countProblem(got, want cty.Value, wanted string) string {
	return fmt.Sprintf("the number of elements is %d, but %d were %s", got.LengthInt(), want.LengthInt(), wanted)
}

// CheckCompatible lists the ways in which an object fails to keep what was known of it when
// it was planned. The actual object is the result of an apply, or of planning again.
func (b *Block) CheckCompatible(planned, actual cty.Value) []error {
	var found violations
	if found.checkType(b, actual) {
		found.keptObjects(b, Single, nil, mark.Strip(planned), mark.Strip(actual))
	}
	return found
}

func (e *violations) keptObjects(b *Block, nesting Nesting, path cty.Path, planned, actual cty.Value) {
	switch {
	case nesting == Set || !present(planned) || !present(actual):
		e.keptValue(path, planned, actual)
	case nesting.single():
		e.keptFields(b, path, planned, actual)
	case planned.LengthInt() != actual.LengthInt():
		e.add(path, countProblem(actual, planned, "planned"))
	default:
		for key, object := range planned.Elements() {
			e.keptObjects(b, Single, step(path, planned, key), object, element(actual, key))
		}
	}
}

func (e *violations) keptFields(b *Block, path cty.Path, planned, actual cty.Value) {
	l := b.layout()
	for _, arg := range l.arguments {
		before, after := field(planned, arg.name), field(actual, arg.name)
		switch {
		case agree(before, after, keptLeaf):
		case arg.Nested == nil:
			e.keptValue(path.GetAttr(arg.name), before, after)
		default:
			var inside violations
			inside.keptObjects(arg.Nested.Object, arg.Nested.Nesting, path.GetAttr(arg.name), before, after)
			e.include(inside, path.GetAttr(arg.name), arg.Sensitive)
		}
	}
	for _, child := range l.blocks {
		e.keptObjects(child.Block, child.Nesting, path.GetAttr(child.name), field(planned, child.name), field(actual, child.name))
	}
}

func (e *violations) keptValue(path cty.Path, planned, actual cty.Value) {
	switch {
	case agree(planned, actual, keptLeaf):
	case !planned.IsKnown():
		e.add(path, "the value is outside the range that was planned")
	case !actual.IsKnown():
		e.add(path, "was known, but is now unknown")
	case planned.IsNull():
		e.add(path, "was absent, but is now present")
	case actual.IsNull():
		e.add(path, "was present, but is now absent")
	default:
		e.add(path, "the value is not the one that was planned")
	}
}

func keptLeaf(planned, actual cty.Value) (verdict, decided bool) {
	if planned.IsKnown() {
		return sameLeaf(planned, actual)
	}
	if !actual.IsKnown() || planned.Type() == cty.DynamicPseudoType {
		return true, true
	}
	if actual.IsNull() {
		return planned.Range().CouldBeNull(), true
	}
	within := planned.Range().Includes(actual)
	return !within.IsKnown() || within.True(), true
}
