// Package lockfile reads and writes .terraform.lock.hcl, in the form that Terraform and OpenTofu insist on.
package lockfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/base/nesting"
	"berth/internal/lang/addr"
	"berth/internal/lang/config"
)

// Name is the lock file's name, in the root module's folder.
const Name = ".terraform.lock.hcl"

const defaultHeader = "# This file is maintained automatically by \"berth init\".\n# Manual edits may be lost in future updates.\n"

// Entry pins one provider.
type Entry struct {
	Version     versions.Version
	Constraints string
	Hashes      []string // Sorted.
}

// Equal reports whether the entries would be written alike.
func (e Entry) Equal(other Entry) bool {
	return e.Version == other.Version && e.Constraints == other.Constraints && slices.Equal(e.Hashes, other.Hashes)
}

// Vouches reports whether the entry lists any of a package's hashes.
func (e Entry) Vouches(hashes ...string) bool {
	return slices.ContainsFunc(hashes, func(hash string) bool { return slices.Contains(e.Hashes, hash) })
}

// With is the entry with more hashes.
func (e Entry) With(hashes ...string) Entry {
	e.Hashes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Hashes, hashes))))
	return e
}

// File is a lock file.
type File struct {
	Entries map[string]Entry // By full source address.
	header  string           // The opening comments, which name the tool that made the file.
}

// Read loads a lock file. One that does not exist is empty.
func Read(path string) (File, hcl.Diagnostics) {
	file := File{Entries: map[string]Entry{}, header: defaultHeader}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err == nil {
		content, err = config.Decode(content)
	}
	if err != nil {
		return file, diag.Error("Failed to read the dependency lock file", "%s: %s.", path, err)
	}
	if header := openingComments(content); header != "" {
		file.header = header
	}
	// The text is not among the loader's sources, so the place goes into the message.
	if diags := file.decode(path, content); diags.HasErrors() {
		return file, diag.Error("Invalid dependency lock file", "%s\n\nRepair the file, or delete it and run \"berth init\".", diags[0])
	}
	return file, nil
}

func openingComments(content []byte) string {
	var header strings.Builder
	for line := range bytes.Lines(content) {
		if line[0] != '#' || line[len(line)-1] != '\n' {
			break
		}
		header.Write(line)
	}
	return header.String()
}

func (f File) decode(path string, content []byte) hcl.Diagnostics {
	if diags := nesting.Check(hclsyntax.LexConfig, content, path, hcl.InitialPos); diags != nil {
		return diags
	}
	parsed, diags := hclsyntax.ParseConfig(content, path, hcl.InitialPos)
	if diags.HasErrors() {
		return diags
	}
	var body struct {
		Providers []struct {
			Address     string    `hcl:"address,label"`
			Version     string    `hcl:"version"`
			Constraints string    `hcl:"constraints,optional"`
			Hashes      []string  `hcl:"hashes,optional"`
			Range       hcl.Range `hcl:",def_range"`
		} `hcl:"provider,block"`
	}
	if diags := gohcl.DecodeBody(parsed.Body, nil, &body); diags.HasErrors() {
		return diags
	}
	for _, block := range body.Providers {
		provider, registry, err := addr.ParseProvider(block.Address)
		if err != nil || provider.Source(registry) != block.Address {
			return diag.ErrorAt(block.Range, "Invalid provider source address", "%q is not a full address in lower case.", block.Address)
		}
		if _, repeated := f.Entries[block.Address]; repeated {
			return diag.ErrorAt(block.Range, "Duplicate provider lock", "%s is locked twice.", block.Address)
		}
		version, err := ParseVersion(block.Version)
		if err != nil {
			return diag.ErrorAt(block.Range, "Invalid provider version number", "%s.", err)
		}
		f.Entries[block.Address] = Entry{Version: version, Constraints: block.Constraints}.With(block.Hashes...)
	}
	return nil
}

// Bytes is the file's text.
func (f File) Bytes() []byte {
	quote := func(text string) []byte { return hclwrite.TokensForValue(cty.StringVal(text)).Bytes() }
	text := []byte(f.header)
	for _, address := range slices.SortedFunc(maps.Keys(f.Entries), func(a, b string) int {
		return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
	}) {
		entry := f.Entries[address]
		text = fmt.Appendf(text, "\nprovider %s {\nversion = %s\n", quote(address), quote(entry.Version.String()))
		if entry.Constraints != "" {
			text = fmt.Appendf(text, "constraints = %s\n", quote(entry.Constraints))
		}
		if len(entry.Hashes) > 0 {
			text = append(text, "hashes = [\n"...)
			for _, hash := range entry.Hashes {
				text = fmt.Appendf(text, "%s,\n", quote(hash))
			}
			text = append(text, "]\n"...)
		}
		text = append(text, "}\n"...)
	}
	return hclwrite.Format(text)
}
