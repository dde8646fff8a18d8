package model

import (
	"maps"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// ToPairs turns a map, such as tags, into the SDK's list of pairs, sorted by key. Each service has its own Pair type.
// The list is nil for an empty map, since some services refuse an empty list.
func ToPairs[Pair any](values map[string]string) (list []Pair) {
	for _, text := range slices.Sorted(maps.Keys(values)) {
		var pair Pair
		key, value := pairMembers(&pair)
		*key, *value = &text, new(values[text])
		list = append(list, pair)
	}
	return list
}

// FromPairs is the reverse of ToPairs. The map is never nil.
func FromPairs[Pair any](list []Pair) map[string]string {
	values := make(map[string]string, len(list))
	for _, pair := range list {
		key, value := pairMembers(&pair)
		values[aws.ToString(*key)] = aws.ToString(*value)
	}
	return values
}

// pairMembers finds a pair's Value and its Key, which some shapes call Name.
func pairMembers(pair any) (key, value **string) {
	members := reflect.ValueOf(pair).Elem()
	named := members.FieldByNameFunc(func(name string) bool { return name == "Key" || name == "Name" })
	return named.Addr().Interface().(**string), members.FieldByName("Value").Addr().Interface().(**string)
}

// Optional gives nil for empty text, which leaves the member out of a request.
func Optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
