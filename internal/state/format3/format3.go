// Package format3 reads state format 3, the last that Terraform 0.11 wrote. berth never writes it.
package format3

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
	v011 "berth/internal/lang/config/v011"
	"berth/internal/state"
)

// Decode reads a state that some other tool may have written, in format 3 or 4.
func Decode(raw []byte) (*state.State, error) { return state.DecodeWith(raw, convert) }

type fileJSON struct {
	Serial  uint64       `json:"serial"`
	Lineage string       `json:"lineage"`
	Modules []moduleJSON `json:"modules"`
}

type moduleJSON struct {
	Path    []string `json:"path"`
	Outputs map[string]struct {
		Value     ctyjson.SimpleJSONValue `json:"value"`
		Sensitive bool                    `json:"sensitive"`
	} `json:"outputs"`
	Resources map[string]resourceJSON `json:"resources"`
}

type resourceJSON struct {
	DependsOn []string      `json:"depends_on"`
	Primary   *objectJSON   `json:"primary"`
	Deposed   []*objectJSON `json:"deposed"`
	Provider  string        `json:"provider"`
}

type objectJSON struct {
	ID         string                     `json:"id"`
	Attributes map[string]string          `json:"attributes"`
	Meta       map[string]json.RawMessage `json:"meta"`
	Tainted    bool                       `json:"tainted"`
}

// reader builds a state from format 3.
type reader struct {
	state     *state.State
	dependsOn map[addr.Block][]string
}

func convert(data []byte) (*state.State, error) {
	var file fileJSON
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	s := state.New()
	s.Lineage, s.Serial, s.Format, s.BeganOld = file.Lineage, file.Serial, 3, true
	r := reader{s, map[addr.Block][]string{}}
	for _, module := range file.Modules {
		if err := r.module(module); err != nil {
			return nil, err
		}
	}
	r.link()
	return s, nil
}

func (r reader) module(in moduleJSON) error {
	if len(in.Path) == 0 || in.Path[0] != "root" {
		return fmt.Errorf("the module path %q does not start at the root", in.Path)
	}
	var module addr.Module
	for _, name := range in.Path[1:] {
		if name = v011.ModernName(name); !hclsyntax.ValidIdentifier(name) && len(in.Resources) > 0 {
			return fmt.Errorf(`%w: the module name %q is not valid today. Rename it with "terraform state mv" in Terraform 0.11`,
				state.ErrUnsupported, name)
		} else if len(in.Resources) > 0 {
			module = module.Child(name, addr.NoKey)
		}
	}
	for name, output := range in.Outputs {
		if len(in.Path) == 1 && output.Value.Type() != cty.NilType { // Those of other modules are computed anew.
			r.state.Outputs[name] = state.Output{Value: output.Value.Value, Sensitive: output.Sensitive}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Resources)) {
		at, ok := parseName(module, name)
		if !ok {
			return fmt.Errorf(`%w: %q in %s has a name that is not valid today. Rename it with "terraform state mv" in Terraform 0.11`,
				state.ErrUnsupported, name, cmp.Or(module.String(), "the root module"))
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

// parseName reads [data.]TYPE.NAME[.INDEX].
func parseName(module addr.Module, text string) (at addr.Instance, ok bool) {
	resource := addr.Resource{Mode: addr.Managed}
	if rest, isData := strings.CutPrefix(text, "data."); isData {
		resource.Mode, text = addr.Data, rest
	}
	parts := strings.Split(text, ".")
	if len(parts) < 2 || len(parts) > 3 || !hclsyntax.ValidIdentifier(parts[0]) || !hclsyntax.ValidIdentifier(v011.ModernName(parts[1])) {
		return at, false
	}
	resource.Type, resource.Name = parts[0], v011.ModernName(parts[1])
	at = resource.In(module).Instance(addr.NoKey)
	if len(parts) == 3 {
		index, err := strconv.ParseUint(parts[2], 10, 31)
		at.Key = addr.IntKey(int(index))
		return at, err == nil
	}
	return at, true
}

func (r reader) resource(at addr.Instance, in resourceJSON) error {
	config, err := parseProvider(at.Block, in.Provider)
	if err != nil {
		return err
	}
	r.dependsOn[at.Block] = append(r.dependsOn[at.Block], in.DependsOn...)
	for i, old := range append([]*objectJSON{in.Primary}, in.Deposed...) {
		if old == nil || old.ID == "" && len(old.Attributes) == 0 {
			continue // A create that failed before there was anything.
		}
		slot := at.Current()
		if i > 0 {
			slot.Deposed = addr.DeposedKey(fmt.Sprintf("%08x", i))
		}
		if r.state.Objects[slot] != nil {
			return errors.New("it is recorded twice")
		}
		if r.state.Objects[slot], err = old.object(config); err != nil {
			return err
		}
	}
	return nil
}

// parseProvider reads a whole address, or the NAME[.ALIAS] or nothing that releases before 0.11 wrote.
func parseProvider(block addr.Block, text string) (addr.ProviderConfig, error) {
	whole := text
	if !slices.Contains(strings.Split(text, "."), "provider") {
		implied, _, _ := strings.Cut(block.Type, "_")
		whole = strings.TrimPrefix(block.Module.String()+".provider."+cmp.Or(text, implied), ".")
	}
	names := strings.Split(whole, ".")
	for i, name := range names {
		names[i] = v011.ModernName(name)
	}
	config, _, err := addr.ParseProviderConfig(strings.Join(names, "."))
	if err != nil {
		return config, fmt.Errorf("its provider %q is not valid", text)
	}
	return config, nil
}

func (in *objectJSON) object(config addr.ProviderConfig) (o *state.Object, err error) {
	o = &state.Object{Provider: config, Tainted: in.Tainted}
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
func (r reader) link() {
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
	for at, object := range r.state.Objects {
		object.Dependencies = all[at.Block]
	}
}

// named lists the blocks that one entry of depends_on stands for. Variables and locals stand for none.
func (r reader) named(module addr.Module, name string) (blocks []addr.Block) {
	switch parts := strings.Split(name, "."); {
	case parts[0] == "var" || parts[0] == "local":
	case parts[0] == "module" && len(parts) > 1 && hclsyntax.ValidIdentifier(v011.ModernName(parts[1])):
		child := module.Child(v011.ModernName(parts[1]), addr.NoKey)
		for block := range r.dependsOn {
			if child.Contains(block.Module) {
				blocks = append(blocks, block)
			}
		}
	default:
		if at, ok := parseName(module, strings.TrimSuffix(name, ".*")); ok {
			blocks = append(blocks, at.Block)
		}
	}
	return blocks
}
