package ranged_test

import (
	"slices"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/ranged"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

func TestOnlyItemsWithinTheBoundsAreVisited(t *testing.T) {
	values := map[string]int64{"low": 500, "high": 503}
	name := func(text string) ast.Expr { return &ast.Ref{Path: []ast.Step{{Name: text}}} }
	compile := func(e ast.Expr) scalar.Expr {
		return scalar.Leaf(scalar.Long, func(*event.Event) (event.Value, error) { return event.OfInt(values[e.(*ast.Ref).Path[0].Name]), nil })
	}
	for form, conditions := range map[string][]ast.Expr{
		"two comparisons":  {&ast.Binary{Op: ast.Greater, X: name("own"), Y: name("low")}, &ast.Binary{Op: ast.GreaterEq, X: name("high"), Y: name("own")}},
		"between, swapped": {&ast.Between{X: name("own"), Low: name("high"), High: name("low")}},
	} {
		index := ranged.New[int64](conditions, func(own, given ast.Expr) (_, _ scalar.Expr, ok bool) {
			return compile(own), compile(given), ast.SameValue(own, name("own"))
		})
		for n := range uint64(1000) {
			values["own"] = int64(n)
			if at := index.Add(nil, n+1, int64(n)); n == 501 {
				index.Remove(at)
			}
		}
		if got, want := slices.Collect(index.Candidates(nil)), []int64{500, 502, 503}; !slices.Equal(got, want) {
			t.Errorf("%s: visited %v, want %v", form, got, want)
		}
	}
}
