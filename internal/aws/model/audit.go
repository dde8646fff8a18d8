package model

import (
	"fmt"
	"reflect"
)

// Unmapped audits a declaration against the SDK shapes that it is copied to and from, so that a
// test can fail on a field that goes nowhere. byHand reports whether code refers to a Go field name.
func (o *Object) Unmapped(shapes []reflect.Type, byHand func(goName string) bool) []string {
	var faults []string
	for _, f := range o.fields {
		if f.goField.Type == nil || f.plugin {
			continue
		}
		var inner []reflect.Type
		mapped := false
		for _, shape := range shapes {
			if found, ok := member(f.goField, shape); ok {
				mapped = true
				inner = append(inner, core(found.Type))
				if !f.convertible(found.Type) {
					faults = append(faults, fmt.Sprintf("%s: a %s cannot be copied to or from %s.%s", f.name, f.goField.Type, shape, found.Name))
				}
			}
		}
		if !mapped && !byHand(f.goField.Name) {
			faults = append(faults, f.name+": no shape has it and no code uses it")
		}
		if f.nested == nil {
			continue
		}
		if !mapped {
			inner = shapes // A block that is mapped by hand lists its own shapes beside the type's.
		}
		for _, fault := range f.nested.Unmapped(structsOnly(inner), byHand) {
			faults = append(faults, f.name+"."+fault)
		}
	}
	return faults
}

func (f *field) convertible(theirs reflect.Type) bool {
	ours := f.goField.Type
	if (ours.Kind() == reflect.Map) != (theirs.Kind() == reflect.Map) {
		return false
	}
	ours, theirs = core(ours), core(theirs)
	switch isStruct := theirs.Kind() == reflect.Struct && theirs != timeType; {
	case theirs.Kind() == reflect.Interface || theirs.Kind() == reflect.Uint8 || isStruct != (ours.Kind() == reflect.Struct):
		return false
	case ours.Kind() == reflect.String && theirs.Kind() != reflect.String:
		return f.output || len(f.checks) > 0
	}
	return true
}

// core is the type that is left without pointers and collections.
func core(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t
}

func structsOnly(types []reflect.Type) (structs []reflect.Type) {
	for _, t := range types {
		if t.Kind() == reflect.Struct {
			structs = append(structs, t)
		}
	}
	return structs
}
