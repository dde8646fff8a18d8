package cloud

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// Tags are a resource's tags. The zero value is ready to use.
type Tags map[string]string

// MaxTags is the most tags that a resource can have, in every service.
const MaxTags = 50

// TagCharacter matches a character that most services allow in a tag.
const TagCharacter = `[\p{L}\p{Z}\p{N}_.:/=+\-@]`

// pair is the shape of a tag, or of an attribute, in most services.
type pair struct{ Key, Value string }

// TagsOf reads a service's list of structs with a Key and a Value. Of two with one key, the later wins.
func TagsOf[T any](list []T) Tags {
	tags := Tags{}
	for _, tag := range *Recast[[]pair](list) {
		tags[tag.Key] = tag.Value
	}
	return tags
}

func (t Tags) pairs() []pair {
	return Map(slices.Sorted(maps.Keys(t)), func(key string) pair { return pair{key, t[key]} })
}

// TagList makes a service's list of structs with a Key and a Value. It is sorted by key, and never nil.
func TagList[T any](tags Tags) []T {
	list := make([]T, len(tags))
	for i, tag := range tags.pairs() {
		item := reflect.ValueOf(&list[i]).Elem()
		item.FieldByName("Key").Set(reflect.ValueOf(&tag.Key))
		item.FieldByName("Value").Set(reflect.ValueOf(&tag.Value))
	}
	return list
}

// With gives a copy with more tags, so that a model can check the result before it stores it.
func (t Tags) With(more Tags) Tags {
	merged := make(Tags, len(t)+len(more))
	maps.Copy(merged, t)
	maps.Copy(merged, more)
	return merged
}

// Add is With for tags that come from a client. If they would be too many, it gives the service's own error for that.
func (t Tags) Add(more Tags, tooMany error) (Tags, error) {
	if merged := t.With(more); len(merged) <= MaxTags {
		return merged, nil
	}
	return t, tooMany
}

// Remove drops the keys that are there.
func (t Tags) Remove(keys ...string) {
	for _, key := range keys {
		delete(t, key)
	}
}

// CheckTag checks a tag's length and characters, as load balancing and STS do.
func (c *Call) CheckTag(key, value *string) error {
	return cmp.Or(c.Length("tags.member.key", key, 1, 128), c.Pattern("tags.member.key", key, TagCharacter+"*"),
		c.Length("tags.member.value", value, 0, 256), c.Pattern("tags.member.value", value, TagCharacter+"*"))
}

// TagsIn gives the field Tags of a record, for the operations that all kinds of record share.
func TagsIn[R any](record *R) *Tags {
	return reflect.ValueOf(record).Elem().FieldByName("Tags").Addr().Interface().(*Tags)
}

// Tag makes the operation that adds its input's Tags to a record. The function add checks them.
// It gives the new tags, or the old ones with an error.
func Tag[In, Out, R, List any, PIn shape[In], POut shape[Out]](lookup Lookup[*R], add func(*Call, Tags, List) (Tags, error), required ...string) Operation {
	return Write[In, Out, PIn, POut](func(c *Call, in PIn) (POut, error) {
		record, err := lookup(c, in)
		if err == nil {
			*TagsIn(record), err = add(c, *TagsIn(record), Field[List](in, "Tags"))
		}
		return nil, err
	}, append(required, "Tags")...)
}

// Untag makes the operation that removes its input's TagKeys from a record.
func Untag[In, Out, R any, PIn shape[In], POut shape[Out]](lookup Lookup[*R], required ...string) Operation {
	return Write[In, Out, PIn, POut](func(c *Call, in PIn) (POut, error) {
		record, err := lookup(c, in)
		if err == nil {
			TagsIn(record).Remove(Field[[]string](in, "TagKeys")...)
		}
		return nil, err
	}, append(required, "TagKeys")...)
}
