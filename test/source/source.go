// Package source type-checks berth's own code, for tests that hold it to rules which the compiler cannot see.
package source

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program is some packages, without their tests. All else is known from the compiler's export data.
type Program struct {
	*types.Info
	Positions *token.FileSet
	Files     []*ast.File
	Packages  map[string]*types.Package // By import path.

	exported types.Importer
}

// Load checks the packages that the patterns name, as "go list" reads them.
func Load(t testing.TB, patterns ...string) *Program {
	t.Helper()
	list := exec.Command("go", append([]string{"list", "-export", "-deps", "-json=ImportPath,Dir,GoFiles,Export,DepOnly"}, patterns...)...)
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	p := &Program{Positions: token.NewFileSet(), Packages: map[string]*types.Package{}, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}}
	exports := map[string]string{}
	p.exported = importer.ForCompiler(p.Positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); { // A package comes after all that it imports.
		var listed struct {
			ImportPath, Dir, Export string
			GoFiles                 []string
			DepOnly                 bool
		}
		if err := decoder.Decode(&listed); err != nil {
			t.Fatal(err)
		}
		exports[listed.ImportPath] = listed.Export
		if !listed.DepOnly {
			p.check(t, listed.ImportPath, listed.Dir, listed.GoFiles)
		}
	}
	return p
}

func (p *Program) check(t testing.TB, path, dir string, names []string) {
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(p.Positions, filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	checked, err := (&types.Config{Importer: p}).Check(path, p.Positions, files, p.Info)
	if err != nil {
		t.Fatal(err)
	}
	p.Packages[path], p.Files = checked, append(p.Files, files...)
}

// Import implements types.Importer.
func (p *Program) Import(path string) (*types.Package, error) {
	if checked := p.Packages[path]; checked != nil {
		return checked, nil
	}
	return p.exported.Import(path)
}

// Nodes yields every node of every file.
func (p *Program) Nodes(yield func(ast.Node) bool) {
	for _, file := range p.Files {
		for node := range ast.Preorder(file) {
			if !yield(node) {
				return
			}
		}
	}
}
