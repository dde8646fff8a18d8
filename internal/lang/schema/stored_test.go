package schema

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

func TestSalvageFlat(t *testing.T) {
	rule := &Block{Attributes: map[string]*Attribute{"port": {Type: cty.Number}, "peers": {Type: cty.List(cty.String)}}}
	block := &Block{
		Attributes: map[string]*Attribute{
			"size": {Type: cty.Number}, "on": {Type: cty.Bool}, "tags": {Type: cty.Map(cty.String)}, "stale": {Type: cty.List(cty.String)},
			"became_list": {Type: cty.List(cty.String)}, "was_list": {Type: cty.String},
		},
		Blocks: map[string]*NestedBlock{"rule": {Nesting: Set, Block: rule}, "was_map": {Nesting: List, Block: rule}},
	}
	value, err := block.Salvage(block.Unflatten(map[string]string{
		"size": "", "on": "1", "tags.%": "1", "tags.a.b": "c", "stale.#": "0", "stale.0": "x", "removed": "y",
		"became_list": "a", "was_list.#": "1", "was_list.0": "b", "was_map.%": "1", "was_map.port": "22",
		"rule.#": "1", "rule.4711.port": "80", "rule.4711.peers.#": "2", "rule.4711.peers.10": "last", "rule.4711.peers.9": "first",
	}))
	if err != nil {
		t.Fatal(err)
	}
	got, _ := ctyjson.Marshal(value, block.Type())
	want := `{"became_list":["a"],"on":true,"rule":[{"peers":["first","last"],"port":80}],` +
		`"size":null,"stale":[],"tags":{"a.b":"c"},"was_list":"b","was_map":[{"peers":null,"port":22}]}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
