package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"berth/internal/lang/mark"
)

// Paths is a list of attribute paths, in the JSON form that state uses.
type Paths []cty.Path

type pathStep struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// SortPaths orders paths in place and drops repeats, so that equal sets look alike.
func SortPaths(paths []cty.Path) []cty.Path {
	slices.SortFunc(paths, func(a, b cty.Path) int { return cmp.Compare(mark.PathString(a), mark.PathString(b)) })
	return slices.CompactFunc(paths, cty.Path.Equals)
}

// MarshalJSON writes an array, also for no paths.
func (p Paths) MarshalJSON() ([]byte, error) {
	encoded := make([][]pathStep, len(p))
	for i, path := range p {
		encoded[i] = make([]pathStep, len(path))
		for j, step := range path {
			var err error
			switch out := &encoded[i][j]; step := step.(type) {
			case cty.GetAttrStep:
				out.Type = "get_attr"
				out.Value, err = json.Marshal(step.Name)
			case cty.IndexStep:
				out.Type = "index"
				out.Value, err = ctyjson.Marshal(step.Key, cty.DynamicPseudoType)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return json.Marshal(encoded)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (p *Paths) UnmarshalJSON(data []byte) error {
	var encoded [][]pathStep
	if err := json.Unmarshal(data, &encoded); err != nil {
		return err
	}
	*p = nil
	for _, steps := range encoded {
		path := cty.Path{}
		for _, step := range steps {
			switch step.Type {
			case "get_attr":
				var name string
				if err := json.Unmarshal(step.Value, &name); err != nil {
					return err
				}
				path = path.GetAttr(name)
			case "index":
				key, err := ctyjson.Unmarshal(step.Value, cty.DynamicPseudoType)
				if err != nil || key.IsNull() {
					return errors.New("an index in a path is not a typed value")
				}
				path = path.Index(key)
			default:
				return fmt.Errorf("a path has a step of the unknown type %q", step.Type)
			}
		}
		*p = append(*p, path)
	}
	return nil
}
