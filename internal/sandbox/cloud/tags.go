package cloud

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// Tags are a resource's tags. The zero value is ready to use.
type Tags map[string]string

// TagsOf reads a service's list of tags. Of two with one key, the later wins.
func TagsOf[T any](list []T, split func(T) (key, value *string)) Tags {
	tags := Tags{}
	for _, tag := range list {
		key, value := split(tag)
		tags[aws.ToString(key)] = aws.ToString(value)
	}
	return tags
}

// TagList makes a service's list of tags, sorted by key and never nil.
func TagList[T any](tags Tags, join func(key, value *string) T) []T {
	list := make([]T, 0, len(tags))
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, join(new(key), new(tags[key])))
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

// Remove drops the keys that are there.
func (t Tags) Remove(keys ...string) {
	for _, key := range keys {
		delete(t, key)
	}
}
