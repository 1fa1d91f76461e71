package recognize

import (
	"math"
	"slices"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

// New compiles a match_recognize clause over rows of a layout. It lends emit the
// measures of each match.
func New(host flow.Host, tree *ast.MatchRecognize, in flow.Layout, emit func(flow.Row)) (flow.Recognizer, error) {
	a, err := newAutomaton(tree.Pattern)
	if err != nil {
		return nil, err
	}
	r := &recognizer{
		Context: host.Context(), automaton: a, emit: emit, measures: measures{parts: make(map[string]int)},
		defines: make([]scalar.Expr, len(a.variables)), rowWise: math.MaxUint64,
		allMatches: tree.AllMatches, skip: tree.Skip,
		partitions: make(map[string]*partition), taken: make([]int, len(a.places)),
	}
	c := compiler{recognizer: r, host: host, in: in}
	for _, step := range []func(*ast.MatchRecognize) error{c.partitionBy, c.measure, c.wait, c.define} {
		if err := step(tree); err != nil {
			return nil, err
		}
	}
	switch {
	case r.rowWise != math.MaxUint64 || r.allMatches:
		r.sharing = keepAll
	case r.skip != ast.SkipPastLastRow || r.interval > 0:
		r.sharing = keepByStart
	default:
		r.sharing = merge
	}
	return r, nil
}

type compiler struct {
	*recognizer
	host flow.Host
	in   flow.Layout
}

func (c compiler) partitionBy(tree *ast.MatchRecognize) error {
	for _, e := range tree.PartitionBy {
		x, err := c.host.Compile(e, func(e ast.Expr) (scalar.Expr, bool, error) {
			ref, ok := e.(*ast.Ref)
			if !ok || c.isVariable(ref) {
				return scalar.Expr{}, false, nil
			}
			return c.read(ref.Path, func() flow.Row { return c.lent })
		})
		if err != nil {
			return err
		}
		c.keys = append(c.keys, x)
	}
	return nil
}

func (c compiler) measure(tree *ast.MatchRecognize) error {
	for _, m := range tree.Measures {
		if slices.Contains(c.names, m.Alias.Name) {
			return ast.Errorf(m.Alias, "there is already a measure %q", m.Alias.Name)
		}
		sc := &scope{compiler: c, defining: anyVariable}
		x, err := c.host.Compile(m.Expr, sc.resolve)
		if err != nil {
			return err
		}
		c.names, c.columns = append(c.names, m.Alias.Name), append(c.columns, x)
	}
	return nil
}

func (c compiler) wait(tree *ast.MatchRecognize) error {
	if tree.Interval == nil {
		return nil
	}
	x, err := c.host.Span(tree.Interval, nil)
	if err != nil {
		return err
	}
	if c.interval = min(scalar.IntOf(x.Value), math.MaxInt64/2); !x.IsConstant() || c.interval < 1 {
		return ast.Errorf(tree.Interval, "the interval must be a constant, and at least a millisecond")
	}
	return nil
}

func (c compiler) define(tree *ast.MatchRecognize) error {
	for _, d := range tree.Defines {
		name := d.Variable.Name
		v := slices.Index(c.variables, name)
		if v < 0 {
			return ast.Errorf(d.Variable, "the pattern has no variable %.60q%s", name, check.Suggest(name, slices.Values(c.variables)))
		}
		if c.defines[v].Node != nil {
			return ast.Errorf(d.Variable, "%s is already defined", name)
		}
		sc := &scope{compiler: c, defining: v}
		x, err := c.host.Compile(d.Holds, sc.resolve)
		if err != nil {
			return err
		}
		if c.defines[v], err = x.As(scalar.Bool); err != nil {
			return err
		}
		if sc.readsTrail {
			c.rowWise &^= 1 << v
		}
	}
	return nil
}
