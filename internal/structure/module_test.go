package structure

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/tocsin/tocsin/"

// A pkg is what go list says of a package.
type pkg struct {
	ImportPath, Name, Dir, Doc         string
	Imports, Deps                      []string
	GoFiles, TestGoFiles, XTestGoFiles []string
}

var list = sync.OnceValues(func() ([]pkg, error) {
	out, err := exec.Command("go", "list", "-json=ImportPath,Name,Dir,Doc,Imports,Deps,GoFiles,TestGoFiles,XTestGoFiles", module+"...").Output()
	var all []pkg
	for d := json.NewDecoder(strings.NewReader(string(out))); err == nil && d.More(); {
		var p pkg
		err = d.Decode(&p)
		all = append(all, p)
	}
	return all, err
})

func packages(t *testing.T) []pkg {
	t.Helper()
	all, err := list()
	if err != nil || len(all) == 0 {
		t.Fatalf("go list found %d packages: %v", len(all), err)
	}
	return all
}

func (p pkg) String() string { return strings.TrimPrefix(p.ImportPath, module) }

func (p pkg) isPublic() bool { return p.Name != "main" && !isInternal(p.ImportPath) }

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

func (p pkg) code(t *testing.T) []*ast.File { return p.parse(t, p.GoFiles) }

func (p pkg) tests(t *testing.T) []*ast.File {
	return p.parse(t, slices.Concat(p.TestGoFiles, p.XTestGoFiles))
}

func (p pkg) parse(t *testing.T, names []string) (files []*ast.File) {
	t.Helper()
	for _, name := range names {
		f, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, f)
	}
	return files
}

// has reports whether any node of the files is one that match accepts.
func has(files []*ast.File, match func(ast.Node) bool) bool {
	for _, f := range files {
		for n := range ast.Preorder(f) {
			if match(n) {
				return true
			}
		}
	}
	return false
}
