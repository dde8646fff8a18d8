package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"berth/internal/base/disk"
	"berth/internal/state"
)

// recordJSON is the file in which init, berth's or Terraform's, records the backend.
type recordJSON struct {
	Version int          `json:"version"`
	Writer  string       `json:"terraform_version"`
	Backend *backendJSON `json:"backend,omitempty"`
}

type backendJSON struct {
	Type   string                  `json:"type"`
	Config ctyjson.SimpleJSONValue `json:"config"`
	// Hash is Terraform's digest of the block. When it does not match, as zero never does, it compares the arguments.
	Hash       uint64    `json:"hash"`
	Overridden *[]string `json:"berth_overridden,omitempty"`
}

func recordPath(dataDir string) string { return filepath.Join(dataDir, "terraform.tfstate") }

// Recorded is the backend that init last set up, or nil if it set up none.
func Recorded(dataDir string, declared Choice) (*Choice, error) {
	var record recordJSON
	data, err := os.ReadFile(recordPath(dataDir))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if json.Unmarshal(data, &record) != nil || record.Backend != nil && !record.Backend.Config.Type().IsObjectType() {
		return nil, fmt.Errorf(`%s is damaged. Run "berth init -reconfigure"`, recordPath(dataDir))
	} else if record.Backend == nil {
		return nil, nil
	}
	recorded := &Choice{Kind: record.Backend.Type, Arguments: Arguments(record.Backend.Config.Value)}
	if shape, err := schemaOf(recorded.Kind); err == nil {
		if typed, err := shape.Conform(record.Backend.Config.Value); err == nil {
			maps.Copy(recorded.Arguments, Arguments(typed))
		}
	}
	if record.Backend.Overridden != nil {
		recorded.Overridden = *record.Backend.Overridden
		return recorded, nil
	}
	// Terraform does not say which arguments were overridden. Those that the block lacks must have been.
	for name := range recorded.Arguments {
		if _, written := declared.Arguments[name]; !written {
			recorded.Overridden = append(recorded.Overridden, name)
		}
	}
	return recorded, nil
}

// Keeping is the choice with the overrides that were recorded for the same kind of backend.
func (c Choice) Keeping(recorded *Choice) Choice {
	if recorded == nil || recorded.Kind != c.Kind {
		return c
	}
	kept := Choice{Kind: c.Kind, Arguments: map[string]cty.Value{}, Overridden: recorded.Overridden}
	maps.Copy(kept.Arguments, c.Arguments)
	for _, name := range recorded.Overridden {
		delete(kept.Arguments, name)
		if value, set := recorded.Arguments[name]; set {
			kept.Arguments[name] = value
		}
	}
	return kept
}

// Plain reports whether the choice is local state under the usual names, which needs no record.
func (c Choice) Plain() bool { return c.Same(Choice{Kind: Local}) }

// Record notes the choice for later commands. hasBlock says whether the configuration has a backend block.
func (c Choice) Record(dataDir string, hasBlock bool) error {
	if !hasBlock {
		if err := os.Remove(recordPath(dataDir)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	overridden := append([]string{}, slices.Compact(c.Overridden)...)
	data, err := json.MarshalIndent(recordJSON{3, state.WriterVersion, &backendJSON{
		Type: c.Kind, Config: ctyjson.SimpleJSONValue{Value: cty.ObjectVal(c.Arguments)}, Overridden: &overridden,
	}}, "", "  ")
	if err = errors.Join(err, os.MkdirAll(dataDir, 0o755)); err != nil {
		return err
	}
	return disk.Write(recordPath(dataDir), append(data, '\n'))
}
