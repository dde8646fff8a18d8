package elbv2

import (
	"cmp"
	"fmt"
	"strconv"

	"berth/internal/aws/model"
)

// setting ties a field to one of the attributes that AWS keeps as text under a key.
type setting struct {
	key      string
	fallback string // What a new object has, and what an attribute that AWS leaves out means.
	// text is false for a field that leaves the attribute to AWS.
	text func() (string, bool)
	set  func(text string)
}

type settings []setting

type scalar interface{ string | bool | int32 }

func parse[T scalar](text string) (value T) {
	switch into := any(&value).(type) {
	case *string:
		*into = text
	case *bool:
		*into = text == "true"
	case *int32:
		number, _ := strconv.ParseInt(text, 10, 32) // Text that is no number means unset.
		*into = int32(number)
	}
	return value
}

// always is a setting whose field has a value even if it is not configured.
func always[T scalar](key string, field *T, fallback T) setting {
	return setting{key, fmt.Sprint(fallback), func() (string, bool) { return fmt.Sprint(*field), true }, func(text string) { *field = parse[T](text) }}
}

// ifSet is a setting that AWS decides while its field is nil.
func ifSet[T scalar](key string, field **T) setting {
	return setting{key, "", func() (string, bool) {
		if *field == nil {
			return "", false
		}
		return fmt.Sprint(**field), true
	}, func(text string) { *field = new(parse[T](text)) }}
}

// ifNotEmpty is a setting that AWS decides while its field is empty.
func ifNotEmpty(key string, field *string) setting {
	return setting{key, "", func() (string, bool) { return *field, *field != "" }, func(text string) { *field = text }}
}

// ifSwitched is ifNotEmpty for a bool held as text, which AWS takes in one spelling.
func ifSwitched(key string, field *model.Switch) setting {
	return setting{key, "", func() (string, bool) { return strconv.FormatBool(field.On()), *field != "" }, func(text string) { *field = model.Switch(text) }}
}

func (all settings) values() map[string]string {
	values := map[string]string{}
	for _, s := range all {
		if text, set := s.text(); set {
			values[s.key] = text
		}
	}
	return values
}

// changesFrom gives the attributes that differ from the old ones, or from a new object's if old is nil.
func (all settings) changesFrom(old settings) map[string]string {
	changes, before := all.values(), old.values()
	for _, s := range all {
		was, known := before[s.key]
		if old == nil {
			was, known = s.fallback, true
		}
		if known && was == changes[s.key] {
			delete(changes, s.key)
		}
	}
	return changes
}

func (all settings) fill(attributes map[string]string) {
	for _, s := range all {
		if text, reported := attributes[s.key]; reported || s.fallback != "" {
			s.set(cmp.Or(text, s.fallback))
		}
	}
}
