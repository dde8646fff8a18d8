// Package addr names the things in a configuration and a state. Every address is
// comparable, so it can key a map, and has one canonical text form.
package addr

import (
	"cmp"
	"math/big"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// KeyKind tells how a block repeats.
type KeyKind uint8

// The kinds of key: a single instance, count and for_each.
const (
	KindNone KeyKind = iota
	KindInt
	KindString
)

// Key picks one instance of a resource or module call.
type Key struct {
	kind KeyKind
	num  int
	text string
}

// NoKey is the key of a block that does not repeat.
var NoKey Key

// IntKey is the key of a count instance.
func IntKey(index int) Key { return Key{kind: KindInt, num: index} }

// StringKey is the key of a for_each instance.
func StringKey(name string) Key { return Key{kind: KindString, text: name} }

// KeyOf converts a known string or whole number.
func KeyOf(v cty.Value) (Key, bool) {
	if v.IsMarked() || !v.IsKnown() || v.IsNull() {
		return NoKey, false
	}
	switch v.Type() {
	case cty.String:
		return StringKey(v.AsString()), true
	case cty.Number:
		n, accuracy := v.AsBigFloat().Int64()
		return IntKey(int(n)), accuracy == big.Exact
	}
	return NoKey, false
}

// Kind tells which sort of key this is.
func (k Key) Kind() KeyKind { return k.kind }

// Index is the number of a KindInt key.
func (k Key) Index() int { return k.num }

// Name is the text of a KindString key.
func (k Key) Name() string { return k.text }

// Value is the key as the language sees it; null for NoKey.
func (k Key) Value() cty.Value {
	switch k.kind {
	case KindInt:
		return cty.NumberIntVal(int64(k.num))
	case KindString:
		return cty.StringVal(k.text)
	default:
		return cty.NullVal(cty.DynamicPseudoType)
	}
}

// String is the key with its brackets, or nothing for NoKey.
func (k Key) String() string {
	switch k.kind {
	case KindInt:
		return "[" + strconv.Itoa(k.num) + "]"
	case KindString:
		return "[" + quote(k.text) + "]"
	default:
		return ""
	}
}

// Compare orders no key first, then numbers by size, then strings.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.kind, other.kind), cmp.Compare(k.num, other.num), cmp.Compare(k.text, other.text))
}

func quote(s string) string {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '{' {
			return string(hclwrite.TokensForValue(cty.StringVal(s)).Bytes())
		}
	}
	return `"` + s + `"`
}
