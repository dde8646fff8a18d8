package types

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws"
	"berth/internal/aws/native"
	"berth/internal/aws/session"
	"berth/internal/lang/addr"
	"berth/internal/provider"
	"berth/internal/state"
)

// stale is a record that differs from its object in one attribute.
type stale struct {
	path  string
	value cty.Value
}

// staleForms gives one for each attribute, at any depth, that a value has.
func staleForms(path string, v cty.Value) (forms []stale) {
	switch ty := v.Type(); {
	case v.RawEquals(cty.StringVal("true")): // "1" is another spelling of it.
		return []stale{{path, cty.StringVal("false")}}
	case v.RawEquals(cty.StringVal("1")):
		return []stale{{path, cty.StringVal("2")}}
	case ty == cty.String:
		return []stale{{path, cty.StringVal("1")}}
	case ty == cty.Number:
		return []stale{{path, cty.NumberIntVal(417)}}
	case ty == cty.Bool:
		return []stale{{path, cty.BoolVal(!v.RawEquals(cty.True))}}
	case ty.Equals(cty.Map(cty.String)):
		return []stale{{path, cty.MapVal(map[string]cty.Value{"stale": cty.StringVal("1")})}}
	case ty.IsCollectionType() && ty.ElementType() == cty.String:
		return []stale{{path, like(ty, []cty.Value{cty.StringVal("1")})}}
	case v.IsNull() || v.LengthInt() == 0 || ty.IsMapType():
	case ty.IsObjectType():
		for name, attribute := range v.AsValueMap() {
			for _, form := range staleForms(path+"."+name, attribute) {
				attributes := v.AsValueMap()
				attributes[name] = form.value
				forms = append(forms, stale{form.path, cty.ObjectVal(attributes)})
			}
		}
	default:
		for _, form := range staleForms(path, v.AsValueSlice()[0]) {
			forms = append(forms, stale{form.path, like(ty, append([]cty.Value{form.value}, v.AsValueSlice()[1:]...))})
		}
	}
	return forms
}

func like(collection cty.Type, elements []cty.Value) cty.Value {
	if collection.IsSetType() {
		return cty.SetVal(elements)
	}
	return cty.ListVal(elements)
}

var managedTypes = sync.OnceValue(func() map[string]native.Managed {
	all := map[string]native.Managed{}
	for _, t := range aws.NativeTypes() {
		if managed, ok := t.(native.Managed); ok {
			all[t.Names()[0]] = managed
		}
	}
	return all
})

// checkEachAttribute makes every record of one type disagree with AWS in each attribute in turn, and requires a refresh to notice
// in at least one: an attribute may apply to only some kinds of the type. The reads go side by side, so they take the batched ways.
func checkEachAttribute(t *testing.T, endpoint, stateText, typeName string, excused []string) {
	stored, err := state.Decode([]byte(stateText))
	if err != nil {
		t.Fatal(err)
	}
	access, err := session.Open(t.Context(), session.Settings{}, session.Options{Sandbox: endpoint, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	resource, env := managedTypes()[typeName], native.Env{Session: access, Tags: &access.Tags}
	var reads sync.WaitGroup
	var mu sync.Mutex
	noticed := map[string]bool{}
	for at, object := range stored.Objects {
		if at.Mode != addr.Managed || at.Type != typeName {
			continue
		}
		record, diags := resource.Upgrade(object.Stored)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		for _, form := range staleForms("", record.Value) {
			path := strings.TrimPrefix(form.path, ".")
			top, _, _ := strings.Cut(path, ".")
			setsWriteOnly := !resource.Schema().Block.WithoutWriteOnly(form.value).RawEquals(form.value)
			if top == "id" || top == "region" || top == "timeouts" || resource.Model().Local(top) || setsWriteOnly ||
				slices.ContainsFunc(excused, func(start string) bool { return strings.HasPrefix(path, start) }) {
				continue
			}
			if _, handedOver := resource.Model().PluginArgument(form.value, true); handedOver {
				continue
			}
			reads.Go(func() {
				// An attribute that names the object makes the read fail or find nothing, which is noticing too.
				fresh, diags := resource.Read(t.Context(), env, provider.Object{Value: form.value, Private: object.Private})
				mu.Lock()
				defer mu.Unlock()
				noticed[path] = noticed[path] || diags.HasErrors() || !fresh.Value.RawEquals(form.value)
			})
		}
	}
	reads.Wait()
	if missed := slices.DeleteFunc(slices.Sorted(maps.Keys(noticed)), func(path string) bool { return noticed[path] }); len(missed) > 0 || len(noticed) == 0 {
		t.Errorf("a refresh of %s does not notice a change to: %s", typeName, strings.Join(missed, " "))
	}
}
