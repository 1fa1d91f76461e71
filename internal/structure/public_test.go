package structure

import (
	"go/ast"
	"go/doc"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestEveryPackageHasAComment(t *testing.T) {
	for _, p := range packages(t) {
		if p.Doc == "" && len(p.GoFiles) > 0 {
			t.Errorf("%s has no package comment", p)
		}
	}
}

func TestEveryPublicPackageHasAnExampleThatRuns(t *testing.T) {
	for _, p := range packages(t) {
		if p.isPublic() && !slices.ContainsFunc(doc.Examples(p.tests(t)...), func(e *doc.Example) bool { return e.Output != "" }) {
			t.Errorf("%s has no Example with checked output", p)
		}
	}
}

func TestNoPackageHasAnInit(t *testing.T) {
	for _, p := range packages(t) {
		if has(p.code(t), func(n ast.Node) bool {
			f, ok := n.(*ast.FuncDecl)
			return ok && f.Recv == nil && f.Name.Name == "init"
		}) {
			t.Errorf("%s has an init", p)
		}
	}
}

// An internal type may show only through an alias, which gives it a name that a host can write.
func TestAHostCanNameEveryPublicType(t *testing.T) {
	for _, p := range packages(t) {
		if !p.isPublic() {
			continue
		}
		for _, file := range p.code(t) {
			internal := internalImports(file)
			ast.FileExports(file)
			ast.Inspect(file, func(n ast.Node) bool {
				switch n := n.(type) {
				case *ast.FuncDecl:
					n.Body = nil
					return hasPublicReceiver(n)
				case *ast.TypeSpec:
					return !n.Assign.IsValid()
				case *ast.ValueSpec:
					n.Values = nil
				case *ast.SelectorExpr:
					if from, ok := n.X.(*ast.Ident); ok && internal[from.Name] {
						t.Errorf("%s shows %s.%s", p, from, n.Sel)
					}
				}
				return true
			})
		}
	}
}

func internalImports(file *ast.File) map[string]bool {
	names := make(map[string]bool)
	for _, spec := range file.Imports {
		imported := strings.Trim(spec.Path.Value, `"`)
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		names[name] = isInternal(imported)
	}
	return names
}

func hasPublicReceiver(f *ast.FuncDecl) bool {
	if f.Recv == nil {
		return true
	}
	for n := range ast.Preorder(f.Recv.List[0].Type) {
		if name, ok := n.(*ast.Ident); ok {
			return name.IsExported()
		}
	}
	return false
}
