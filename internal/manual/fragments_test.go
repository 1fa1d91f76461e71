package manual_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tocsin/tocsin/internal/manual"
)

func TestGoFragmentsCompile(t *testing.T) {
	t.Parallel()
	given := map[string]string{}
	for _, file := range must(txtar.ParseFile("testdata/given.txtar")).Files {
		given[file.Name] = string(file.Data)
	}
	positions, files, imports := token.NewFileSet(), []*ast.File{}, map[string]bool{}
	for _, block := range slices.DeleteFunc(manual.Blocks(t, repository, "go"), isProgram) {
		code := fmt.Sprintf("\n//line %s\n%s", block, block.Text)
		if !strings.HasPrefix(block.Text, "func ") {
			code = "func _() error {" + code + "return nil\n}\n"
		}
		file, err := parser.ParseFile(positions, "", "package p\n"+given["imports"]+given[block.Page]+given["variables"]+code, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
		for _, spec := range file.Imports {
			imports[strings.Trim(spec.Path.Value, `"`)] = true
		}
	}

	// A fragment need not use all that it is given or declares.
	unused := regexp.MustCompile(`(declared|imported)( as \w+)? and not used`)
	checker := types.Config{
		Importer: compiled(t, positions, slices.Collect(maps.Keys(imports))),
		Error: func(err error) {
			if !unused.MatchString(err.Error()) {
				t.Errorf("%v (testdata/given.txtar has what fragments take as given)", err)
			}
		},
	}
	for _, file := range files {
		_, _ = checker.Check("p", positions, []*ast.File{file}, nil) // Error has had them all
	}
}

// compiled imports packages from the build cache.
func compiled(t *testing.T, positions *token.FileSet, packages []string) types.Importer {
	t.Helper()
	list := shell{t: t, dir: repository}.run("go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, packages...)...)
	return importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) {
		for line := range strings.Lines(list) {
			if file, found := strings.CutPrefix(line, path+" "); found {
				return os.Open(strings.TrimSpace(file))
			}
		}
		return nil, errors.New("go list does not know it")
	})
}
