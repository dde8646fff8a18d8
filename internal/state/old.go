package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"berth/internal/lang/addr"
)

// OldFormat is the last format that Terraform 0.11 wrote. berth reads it, and never writes it.
const OldFormat = 3

type oldFileJSON struct {
	Writer  string          `json:"terraform_version"`
	Serial  uint64          `json:"serial"`
	Lineage string          `json:"lineage"`
	Modules []oldModuleJSON `json:"modules"`
}

type oldModuleJSON struct {
	Path    []string `json:"path"`
	Outputs map[string]struct {
		Value     ctyjson.SimpleJSONValue `json:"value"`
		Sensitive bool                    `json:"sensitive"`
	} `json:"outputs"`
	Resources map[string]oldResourceJSON `json:"resources"`
}

type oldResourceJSON struct {
	DependsOn []string         `json:"depends_on"`
	Primary   *oldObjectJSON   `json:"primary"`
	Deposed   []*oldObjectJSON `json:"deposed"`
	Provider  string           `json:"provider"`
}

type oldObjectJSON struct {
	ID         string                     `json:"id"`
	Attributes map[string]string          `json:"attributes"`
	Meta       map[string]json.RawMessage `json:"meta"`
	Tainted    bool                       `json:"tainted"`
}

// oldReader builds a state from format 3.
type oldReader struct {
	*State
	dependsOn map[addr.Block][]string
}

func decodeOld(data []byte) (*State, error) {
	var file oldFileJSON
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, describeJSON(data, err)
	}
	r := oldReader{New(), map[addr.Block][]string{}}
	r.Lineage, r.Serial, r.Writer, r.Format = file.Lineage, file.Serial, file.Writer, OldFormat
	r.BeganOld = true
	for _, module := range file.Modules {
		if err := r.module(module); err != nil {
			return nil, err
		}
	}
	r.link()
	return r.State, nil
}

func (r oldReader) module(in oldModuleJSON) error {
	if len(in.Path) == 0 || in.Path[0] != "root" {
		return fmt.Errorf("the module path %q does not start at the root", in.Path)
	}
	var module addr.Module
	for _, name := range in.Path[1:] {
		if name = addr.FromOld(name); !hclsyntax.ValidIdentifier(name) && len(in.Resources) > 0 {
			return fmt.Errorf(`%w: the module name %q is not valid today. Rename it with "terraform state mv" in Terraform 0.11`, ErrUnsupported, name)
		} else if len(in.Resources) > 0 {
			module = module.Child(name, addr.NoKey)
		}
	}
	for name, output := range in.Outputs {
		if len(in.Path) == 1 && output.Value.Type() != cty.NilType { // Those of other modules are computed anew.
			r.Outputs[name] = Output{output.Value.Value, output.Sensitive}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Resources)) {
		at, ok := parseOldName(module, name)
		if !ok {
			return fmt.Errorf(`%w: %q in %s has a name that is not valid today. Rename it with "terraform state mv" in Terraform 0.11`,
				ErrUnsupported, name, cmp.Or(module.String(), "the root module"))
		}
		// A count that grew from one can leave its first instance without an index.
		if _, counted := in.Resources[name+".1"]; counted && at.Key == addr.NoKey {
			at.Key = addr.IntKey(0)
		}
		if _, twice := in.Resources[name+".0"]; twice {
			return fmt.Errorf("it records %s twice, with and without an index", addr.Instance{Block: at.Block, Key: addr.IntKey(0)})
		}
		if err := r.resource(at, in.Resources[name]); err != nil {
			return fmt.Errorf("%s cannot be kept: %w", at, err)
		}
	}
	return nil
}

// parseOldName reads [data.]TYPE.NAME[.INDEX].
func parseOldName(module addr.Module, text string) (at addr.Instance, ok bool) {
	resource := addr.Resource{Mode: addr.Managed}
	if rest, isData := strings.CutPrefix(text, "data."); isData {
		resource.Mode, text = addr.Data, rest
	}
	parts := strings.Split(text, ".")
	if len(parts) < 2 || len(parts) > 3 || !hclsyntax.ValidIdentifier(parts[0]) || !hclsyntax.ValidIdentifier(addr.FromOld(parts[1])) {
		return at, false
	}
	resource.Type, resource.Name = parts[0], addr.FromOld(parts[1])
	at = resource.In(module).Instance(addr.NoKey)
	if len(parts) == 3 {
		index, err := strconv.ParseUint(parts[2], 10, 31)
		at.Key = addr.IntKey(int(index))
		return at, err == nil
	}
	return at, true
}

func (r oldReader) resource(at addr.Instance, in oldResourceJSON) error {
	config, err := oldProvider(at.Block, in.Provider)
	if err != nil {
		return err
	}
	r.dependsOn[at.Block] = append(r.dependsOn[at.Block], in.DependsOn...)
	for i, old := range append([]*oldObjectJSON{in.Primary}, in.Deposed...) {
		if old == nil || old.ID == "" && len(old.Attributes) == 0 {
			continue // A create that failed before there was anything.
		}
		slot := at.Current()
		if i > 0 {
			slot.Deposed = addr.DeposedKey(fmt.Sprintf("%08x", i))
		}
		if r.Objects[slot] != nil {
			return errors.New("it is recorded twice")
		}
		if r.Objects[slot], err = old.object(config); err != nil {
			return err
		}
	}
	return nil
}

// oldProvider reads a whole address, or the NAME[.ALIAS] or nothing that releases before 0.11 wrote.
func oldProvider(block addr.Block, text string) (addr.ProviderConfig, error) {
	whole := text
	if !slices.Contains(strings.Split(text, "."), "provider") {
		implied, _, _ := strings.Cut(block.Type, "_")
		whole = strings.TrimPrefix(block.Module.String()+".provider."+cmp.Or(text, implied), ".")
	}
	names := strings.Split(whole, ".")
	for i, name := range names {
		names[i] = addr.FromOld(name)
	}
	config, _, err := addr.ParseProviderConfig(strings.Join(names, "."))
	if err != nil {
		return config, fmt.Errorf("its provider %q is not valid", text)
	}
	return config, nil
}

func (in *oldObjectJSON) object(config addr.ProviderConfig) (o *Object, err error) {
	o = &Object{Provider: config, Tainted: in.Tainted}
	o.Flat = map[string]string{}
	maps.Copy(o.Flat, in.Attributes)
	o.Flat["id"] = cmp.Or(in.ID, o.Flat["id"])
	if raw, has := in.Meta["schema_version"]; has {
		if o.Version, err = strconv.ParseInt(strings.Trim(string(raw), `"`), 10, 64); err != nil || o.Version < 0 {
			return nil, errors.New("its schema_version is not a whole number")
		}
		delete(in.Meta, "schema_version")
	}
	if len(in.Meta) > 0 { // Plugins keep their timeouts here.
		o.Private, err = json.Marshal(in.Meta)
	}
	return o, err
}

// link gives each object all that it depends on. Format 3 names only direct dependencies, within one module.
func (r oldReader) link() {
	direct := map[addr.Block][]addr.Block{}
	for block, names := range r.dependsOn {
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			direct[block] = append(direct[block], r.named(block.Module, name)...)
		}
	}
	all := map[addr.Block][]addr.Block{}
	for block := range direct {
		seen := map[addr.Block]bool{block: true}
		for queue := slices.Clone(direct[block]); len(queue) > 0; queue = queue[1:] {
			if next := queue[0]; !seen[next] {
				seen[next], all[block], queue = true, append(all[block], next), append(queue, direct[next]...)
			}
		}
		slices.SortFunc(all[block], addr.Block.Compare)
	}
	for at, object := range r.Objects {
		object.Dependencies = all[at.Block]
	}
}

// named lists the blocks that one entry of depends_on stands for. Variables and locals stand for none.
func (r oldReader) named(module addr.Module, name string) (blocks []addr.Block) {
	switch parts := strings.Split(name, "."); {
	case parts[0] == "var" || parts[0] == "local":
	case parts[0] == "module" && len(parts) > 1 && hclsyntax.ValidIdentifier(addr.FromOld(parts[1])):
		child := module.Child(addr.FromOld(parts[1]), addr.NoKey)
		for block := range r.dependsOn {
			if child.Contains(block.Module) {
				blocks = append(blocks, block)
			}
		}
	default:
		if at, ok := parseOldName(module, strings.TrimSuffix(name, ".*")); ok {
			blocks = append(blocks, at.Block)
		}
	}
	return blocks
}

// Migrates reports whether storing next in place of s converts something that an older tool wrote.
func (s *State) Migrates(next *State) bool {
	if s.Format == OldFormat {
		return true
	}
	for at, old := range s.Objects {
		now := next.Objects[at]
		if at.Mode != addr.Managed || now == nil || now == old || now.JSON == nil {
			continue
		}
		if old.JSON == nil || old.Version < now.Version || !old.hasRegion() && now.hasRegion() {
			return true
		}
	}
	return false
}

// hasRegion tells the records of AWS provider 6 from older ones, which mostly have the same schema version.
func (o *Object) hasRegion() bool {
	var attributes struct {
		Region json.RawMessage `json:"region"`
	}
	return json.Unmarshal(o.JSON, &attributes) == nil && attributes.Region != nil
}
