package cli

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/base/diag"
	"berth/internal/base/disk"
	"berth/internal/base/term"
	"berth/internal/engine/planner"
	"berth/internal/lang/config"
	v011 "berth/internal/lang/config/v011"
	"berth/internal/lang/eval"
	"berth/internal/lang/funcs"
)

// upgrading gathers the files that an upgrade changes.
type upgrading struct {
	*app
	rewrites []rewrite
	byTarget map[string][]byte // The new text, by where a path really leads.
	diags    hcl.Diagnostics
}

type rewrite struct {
	path, target  string
	before, after []byte
	renamed       string // The new path of a JSON file, whose modern form is in the native syntax.
	secret        bool   // A variables file, whose lines are not shown.
}

var upgradeCommand = command{
	name: "upgrade", group: otherGroup, synopsis: "Show or write the modern form of a Terraform 0.11 configuration",
	help: "It covers the root module, its local modules, the .tfvars files beside it and those given with -var-file.",
	setup: func(a *app, flags *flag.FlagSet) func([]string) error {
		write := flags.Bool("write", false, "Rewrite the files instead of showing a diff.")
		var valueFiles []string
		listFlag(flags, &valueFiles, "var-file", "Upgrade the variables file at this `path` too. May be repeated.")
		a.dialectFlag(flags)
		return func([]string) error {
			u := &upgrading{app: a, byTarget: map[string][]byte{}}
			if err := u.gather(valueFiles); err != nil {
				return err
			}
			switch {
			case len(u.rewrites) == 0:
				a.view.Say("Nothing to upgrade: no local module is read as Terraform 0.11. If this one was written for it, add -dialect=0.11.")
				return nil
			case *write:
				return u.write()
			}
			u.show()
			return nil
		}
	},
}

func (u *upgrading) gather(valueFiles []string) error {
	if err := u.startInstaller(nil); err != nil {
		return err
	}
	tree, diags := u.loadWith(u.installer.Resolve)
	if diags.HasErrors() {
		return diags
	}
	if u.dialects.askedForState && tree.Module.Backend != nil {
		if _, err := u.open(tree, ""); err != nil { // Its format decides the dialect.
			return err
		}
		if tree, diags = u.loadWith(u.installer.Resolve); diags.HasErrors() {
			return diags
		}
	}
	u.diags = diags
	u.addModules(tree, true)
	if len(u.rewrites) == 0 {
		return u.check(u.diags)
	}
	if tree.Module.Translation != nil {
		u.checkVariables(tree.Module)
		u.addValueFiles(tree.Module, valueFiles)
	}
	program, compileDiags := eval.Compile(tree)
	u.diags = append(u.diags, compileDiags...)
	if u.diags.HasErrors() {
		return u.diags
	}
	if err := u.startBroker(tree, true); err != nil {
		return err
	}
	// Validation finds what must be changed by hand, such as arguments that the provider no longer has.
	found := planner.Validate(planner.Inputs{Program: program, Broker: u.broker, Functions: funcs.Table(funcs.Env{Pure: true}), Cwd: u.cwd}, u.workspace(), nil)
	if u.dialects.unknownTypes != nil {
		return slices.Concat(u.dialects.unknownTypes[:1], diag.Error("Cannot upgrade without the providers' schemas",
			"Only a type's schema tells its blocks from its maps. Nothing was changed."))
	}
	return u.check(append(u.diags, diag.AsWarnings(found)...))
}

func (u *upgrading) addModules(tree *config.Tree, local bool) {
	switch translation := tree.Module.Translation; {
	case translation == nil:
	case local:
		for _, file := range translation.Files {
			u.add(file, false)
		}
		u.checkOutputs(tree.Module)
	default:
		u.diags = append(u.diags, diag.WarningAt(tree.Call.SourceExpr.Range(), "Installed module stays in Terraform 0.11",
			`berth does not rewrite what it installs, and OpenTofu cannot be relied on to read %s. Choose a newer version of it, or run "berth upgrade" in its source.`, tree.Path)...)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(tree.Children)) {
		u.addModules(tree.Children[name], local && config.IsLocalSource(tree.Children[name].Call.Source))
	}
}

func (u *upgrading) add(file *v011.Modern, secret bool) {
	r := rewrite{path: file.Original.Name, before: file.Original.Text, after: file.Text(), secret: secret}
	target, err := filepath.Abs(r.path)
	if err == nil {
		r.target, err = filepath.EvalSymlinks(target)
	}
	if err == nil && file.Original.IsJSON() {
		r.renamed, err = nativePath(r.path)
	}
	switch other, seen := u.byTarget[r.target]; {
	case err != nil:
		u.diags = append(u.diags, diag.From("Cannot upgrade "+r.path, err)...)
	case seen && !bytes.Equal(other, r.after):
		u.diags = append(u.diags, diag.Error("Cannot upgrade "+r.path, "Several modules share this file, and it has another modern form in each. Give each module its own copy.")...)
	case !seen:
		u.byTarget[r.target] = r.after
		if !bytes.Equal(r.before, r.after) {
			u.rewrites = append(u.rewrites, r)
		}
	}
}

// nativePath is what a JSON file is renamed to.
func nativePath(path string) (string, error) {
	native := strings.TrimSuffix(path, ".json")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", cmp.Or(err, fmt.Errorf("it must become %s, but it is a link; put a copy in its place", native))
	}
	if _, err := os.Lstat(native); !errors.Is(err, fs.ErrNotExist) {
		return "", cmp.Or(err, fmt.Errorf("it must become %s, which exists; rename one of the two", native))
	}
	return native, nil
}

// checkOutputs refuses the names that only 0.11 allows. Scripts and other states read them, so the user must choose new ones.
func (u *upgrading) checkOutputs(module *config.Module) {
	for _, name := range slices.Sorted(maps.Keys(module.Outputs)) {
		if !hclsyntax.ValidIdentifier(name) {
			u.diags = append(u.diags, diag.ErrorAt(module.Outputs[name].Range, "Invalid output name",
				"Today no output may be named %q. Rename it here and wherever it is read, then upgrade.", name)...)
		}
	}
}

// checkVariables finds what the upgrade cannot settle, because users' own commands give values to the root.
func (u *upgrading) checkVariables(root *config.Module) {
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		switch variable := root.Variables[name]; {
		case v011.IsReserved(name):
			u.diags = append(u.diags, diag.ErrorAt(variable.Range, "Invalid variable name",
				"Today no variable may be named %q. Rename it here and wherever it is used or set, then upgrade.", name)...)
		case v011.IsMap(variable.Default) && variable.Default.LengthInt() > 0:
			u.diags = append(u.diags, diag.WarningAt(variable.Range, "Maps are no longer merged",
				"0.11 merged a value for %q with its default. The upgraded variables files hold the merged map; any other file, -var or TF_VAR_%s must now give every key.", name, name)...)
		}
	}
}

// addValueFiles writes into each file the map keys that 0.11 took from the default and from the automatic files before it.
func (u *upgrading) addValueFiles(root *config.Module, named []string) {
	earlier := map[string]cty.Value{}
	for name, variable := range root.Variables {
		earlier[name] = variable.Default
	}
	automatic, err := config.AutoValueFiles(".")
	beside, globErr := filepath.Glob("*.tfvars")
	u.diags = slices.Concat(u.diags, diag.From("Cannot list the variables files", err), diag.From("Cannot list the variables files", globErr))
	done := map[string]bool{}
	for i, path := range slices.Concat(automatic, beside, named) {
		path = filepath.Clean(path)
		if done[path] {
			continue
		}
		done[path] = true
		values, diags := u.loader.ReadValues(path)
		u.diags = append(u.diags, diags...)
		if diags.HasErrors() {
			continue
		}
		var file *v011.Modern
		if filepath.Ext(path) != ".json" {
			file, _ = v011.TranslateValues(v011.File{Name: path, Text: u.sources()[path]}, earlier) // ReadValues has reported on it.
		}
		if file != nil {
			u.add(file, true)
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			given := v011.Given(earlier[v011.ModernName(name)], values[name].Value)
			if file == nil && name != v011.ModernName(name) {
				u.diags = append(u.diags, diag.Warning("Value is not upgraded", "%s is left as it is, but %q in it is now %q. Change it by hand.", path, name, v011.ModernName(name))...)
			} else if file == nil && !given.RawEquals(values[name].Value) {
				u.diags = append(u.diags, diag.Warning("Value is not upgraded", `%s is left as it is, but 0.11 read %q in it another way: numbers as strings, booleans as "1" and "0", and maps merged with their defaults. Change it by hand.`, path, name)...)
			}
			if i < len(automatic) {
				earlier[v011.ModernName(name)] = given
			}
		}
	}
}

func (u *upgrading) show() {
	for _, r := range u.rewrites {
		if name := filepath.ToSlash(r.path); r.secret {
			u.view.Say("%s changes too. It may hold secrets, so its lines are not shown.", name)
		} else {
			u.human.Print(term.Clean(string(diff.Diff("old/"+name, r.before, "new/"+filepath.ToSlash(cmp.Or(r.renamed, r.path)), r.after))))
		}
	}
	u.view.Say("\nNothing was written. To make these changes, add -write.")
}

func (u *upgrading) write() error {
	u.catchSignals() // Half an upgrade would be in neither dialect.
	contents := map[string][]byte{}
	for _, r := range u.rewrites {
		contents[r.target] = r.after
	}
	if err := disk.ReplaceAll(contents); err != nil {
		return failure("Cannot write the upgraded files", err)
	}
	for _, r := range u.rewrites {
		if r.renamed == "" {
			u.view.Say("%s", r.path)
		} else if err := os.Rename(r.path, r.renamed); err != nil {
			u.diags = append(u.diags, diag.Error("Cannot rename "+r.path, "It is upgraded, and no longer JSON. Rename it to %s by hand: %s.", r.renamed, err)...)
		} else {
			u.view.Say("%s, which was %s", r.renamed, r.path)
		}
	}
	if u.diags.HasErrors() {
		return u.diags
	}
	u.human.Success("\nThe configuration is upgraded. Run \"berth plan\" to see that it means the same.")
	return nil
}
