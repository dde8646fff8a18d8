package standin

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/mark"
)

// fill makes up what is unknown in an object. The values follow from the rest of it, so they are the same in every run.
func fill(typeName string, object cty.Value) cty.Value {
	seed := typeName + object.GoString()
	filled, _ := cty.Transform(object, func(path cty.Path, v cty.Value) (cty.Value, error) { // The callback returns no error.
		if v.IsKnown() {
			return v, nil
		}
		return madeUp(seed, mark.PathString(path), v.Type()), nil
	})
	return filled
}

func madeUp(seed, name string, ty cty.Type) cty.Value {
	switch {
	case ty == cty.String:
		return cty.StringVal(madeUpText(name, fmt.Sprintf("%x", sha256.Sum256([]byte(seed+name)))[:12]))
	case ty == cty.Number:
		return cty.NumberIntVal(1)
	case ty == cty.Bool:
		return cty.False
	case ty.IsListType():
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsSetType():
		return cty.SetValEmpty(ty.ElementType())
	case ty.IsMapType():
		return cty.MapValEmpty(ty.ElementType())
	case ty.IsObjectType():
		attrs := map[string]cty.Value{}
		for attribute, attributeType := range ty.AttributeTypes() {
			attrs[attribute] = madeUp(seed, name+"."+attribute, attributeType)
		}
		return cty.ObjectVal(attrs)
	}
	return cty.NullVal(ty)
}

// madeUpText has the form that an attribute's name suggests. Its host names are reserved, and lead nowhere.
func madeUpText(name, unique string) string {
	switch last := name[strings.LastIndexAny(name, "._")+1:]; last {
	case "url", "uri":
		return "https://" + unique + ".sandbox.invalid"
	case "host", "hostname", "endpoint", "fqdn":
		return unique + ".sandbox.invalid"
	case "json":
		return "{}"
	}
	return "standin" + unique + "0" // Twenty letters and digits, which also read as base64.
}
