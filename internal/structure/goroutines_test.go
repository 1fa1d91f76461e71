package structure

import (
	"go/ast"
	"slices"
	"testing"
)

func TestGoroutinesAreCheckedForLeaks(t *testing.T) {
	for _, p := range packages(t) {
		tests := p.tests(t)
		if len(tests) == 0 || slices.Contains(p.Imports, "testing") { // scaffolding is checked where it is used
			continue
		}
		if has(p.code(t), startsGoroutine) && !has(tests, checksForLeaks) {
			t.Errorf("%s starts goroutines, and has no TestMain that calls leaktest.Main", p)
		}
	}
}

func startsGoroutine(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.GoStmt:
		return true
	case *ast.SelectorExpr:
		return n.Sel.Name == "Go"
	}
	return false
}

func checksForLeaks(n ast.Node) bool {
	call, ok := n.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	from, ok := call.X.(*ast.Ident)
	return ok && from.Name == "leaktest" && call.Sel.Name == "Main"
}
