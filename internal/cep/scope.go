package cep

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/aggregate"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

// A scope says what the names in an expression mean.
type scope struct {
	st      *statement
	sources []*source
	// outer is the scope around a subquery, and names are those of a pattern.
	outer *scope
	names flow.Names
	// groups is set where aggregates may be used.
	groups *groups
}

func null() scalar.Expr { return scalar.Constant(scalar.Null, event.OfNull()) }

// checked returns x, or a stand-in if there was a mistake.
func (st *statement) checked(x scalar.Expr, err error) scalar.Expr {
	if !st.ok(err) {
		return null()
	}
	return x
}

func (sc scope) compile(e ast.Expr) scalar.Expr { return sc.st.checked(scalar.Compile(e, sc)) }

func (sc scope) compileAs(e ast.Expr, t scalar.Type) scalar.Expr {
	return sc.st.checked(sc.compile(e).As(t))
}

func (sc scope) compileAll(list []ast.Expr) []scalar.Expr {
	all := make([]scalar.Expr, len(list))
	for i, e := range list {
		all[i] = sc.compile(e)
	}
	return all
}

// condition compiles e, which may be nil, for [flow.Context.Holds].
func (sc scope) condition(e ast.Expr) scalar.Expr {
	if e == nil {
		return scalar.Expr{}
	}
	return sc.compileAs(e, scalar.Bool)
}

// longestSpan keeps sums of times far from overflowing. It is about 30,000 years.
const longestSpan = 1e15

// span compiles a length of time into milliseconds.
func (sc scope) span(e ast.Expr) scalar.Expr {
	seconds := sc.compileAs(e, scalar.Double)
	millis := func(v event.Value) event.Value {
		if v.IsNull() || math.IsNaN(scalar.FloatOf(v)) {
			return event.OfNull()
		}
		return event.OfInt(int64(math.Round(min(max(scalar.FloatOf(v)*1000, -longestSpan), longestSpan))))
	}
	if seconds.IsConstant() {
		return scalar.Constant(scalar.Long, millis(seconds.Value)).At(e.Offset())
	}
	return scalar.Leaf(scalar.Long, func(memory *event.Event) (event.Value, error) {
		v, err := seconds.Eval(memory)
		return millis(v), err
	}).At(e.Offset())
}

// fixedSpan returns a length of time that must be known at load.
func (sc scope) fixedSpan(e ast.Expr, least int64) int64 {
	return sc.st.fixed(e, sc.span(e), least, " ms")
}

// fixedCount returns a number that must be known at load.
func (sc scope) fixedCount(e ast.Expr, least int64) int64 {
	return sc.st.fixed(e, sc.compileAs(e, scalar.Long), least, "")
}

func (st *statement) fixed(at ast.Node, x scalar.Expr, least int64, unit string) int64 {
	switch {
	case !x.IsConstant():
		st.refuse(at, "only a constant is supported here; a variable must be created as constant")
	case x.Value.IsNull() || scalar.IntOf(x.Value) < least:
		st.refuse(at, "this must be at least %d%s", least, unit)
	default:
		return scalar.IntOf(x.Value)
	}
	return least
}

// Resolve supplies the leaves of an expression.
func (sc scope) Resolve(e ast.Expr) (x scalar.Expr, found bool, err error) {
	switch e := e.(type) {
	case *ast.Ref:
		return sc.reference(e)
	case *ast.Call:
		if x, found, err = sc.foreign(e); found || err != nil {
			return x, found, err
		}
		x, found = sc.call(e)
	case *ast.Subquery:
		x, found = sc.subquery(e), true
	}
	return x, found, nil
}

func (sc scope) foreign(e ast.Expr) (x scalar.Expr, found bool, err error) {
	if sc.names != nil {
		if x, found, err = sc.names(e); found {
			sc.st.note(trace{foreign: true})
		}
	}
	return x, found, err
}

func (sc scope) call(e *ast.Call) (scalar.Expr, bool) {
	if e.Receiver != nil {
		return scalar.Expr{}, false
	}
	switch name := strings.ToLower(e.Name); {
	case name == "current_timestamp" && len(e.Args) == 0:
		st := sc.st
		st.note(trace{varies: true})
		return scalar.Leaf(scalar.Long, func(*event.Event) (event.Value, error) { return event.OfInt(st.Now()), nil }), true
	case looksBack(name):
		return sc.lookBack(name, e), true
	case isAggregate(e):
		if sc.groups == nil {
			sc.st.refuse(e, "the aggregate %s cannot be used here, only in select, having and order by, and not within another", name)
			return null(), true
		}
		return sc.groups.compileCall(sc, name, e), true
	}
	return scalar.Expr{}, false
}

// isAggregate tells min(x) and max(x) from the functions of several values.
func isAggregate(e *ast.Call) bool {
	name := strings.ToLower(e.Name)
	return e.Receiver == nil && aggregate.Is(name) && (len(e.Args) < 2 || name != "min" && name != "max")
}

// reference finds a name. What is declared comes before a variable, and a variable
// before the properties that a dynamic stream might have.
func (sc scope) reference(ref *ast.Ref) (scalar.Expr, bool, error) {
	name := ref.Path[0].Name
	for in := &sc; in != nil; in = in.outer {
		if x, found, err := in.foreign(ref); found || err != nil {
			return x, found, err
		}
		if s, path := in.declared(ref); s != nil {
			return s.column(path), true, nil
		}
		if sc.st.net.variables[name] == nil && !in.isOuter(ref) {
			if s := in.only(ref, (*source).isOpen); s != nil {
				return s.column(ref.Path), true, nil
			}
		}
	}
	if v := sc.st.net.variables[name]; v != nil {
		if len(ref.Path) > 1 {
			return scalar.Expr{}, false, ast.Errorf(ref.Path[1], "the variable %q has no parts", name)
		}
		return v.reader(sc.st), true, nil
	}
	return scalar.Expr{}, false, sc.unknown(ref)
}

// isOuter reports whether a qualified name belongs to a stream or a tag around a subquery.
func (sc scope) isOuter(ref *ast.Ref) bool {
	name := ref.Path[0].Name
	isPatternWithTag := func(s *source) bool { return s.tap == nil && s.has(name) }
	for in := sc.outer; in != nil && len(ref.Path) > 1; in = in.outer {
		if _, tag, _ := in.foreign(ref); tag || in.named(name) != nil || slices.ContainsFunc(in.sources, isPatternWithTag) {
			return true
		}
	}
	return false
}

// declared returns the source that a name is or is known to be a property of, and the path in it.
func (sc scope) declared(ref *ast.Ref) (*source, []ast.Step) {
	name := ref.Path[0].Name
	has := func(s *source) bool { return !s.hidden && s.has(name) }
	if len(ref.Path) == 1 {
		if s := sc.only(ref, has); s != nil {
			return s, ref.Path
		}
	}
	if s := sc.named(name); s != nil && (len(ref.Path) > 1 || s.alias == name || !s.isOpen()) {
		return s, ref.Path[1:]
	}
	return sc.only(ref, has), ref.Path
}

func (sc scope) named(name string) *source {
	for _, s := range sc.sources {
		if s.alias == name {
			return s
		}
	}
	for _, s := range sc.sources {
		if s.stream == name && (s.alias == "" || sc.outer == nil) {
			return s
		}
	}
	return nil
}

// only returns the one source that could have a property.
func (sc scope) only(ref *ast.Ref, could func(*source) bool) (found *source) {
	for _, s := range sc.sources {
		switch name := ref.Path[0].Name; {
		case !could(s):
		case found != nil:
			sc.st.refuse(ref, "%q could be of either stream; write %s.%s or %s.%s", name, found.name(), name, s.name(), name)
		default:
			found = s
		}
	}
	return found
}

func (sc scope) unknown(ref *ast.Ref) error {
	known := slices.Collect(maps.Keys(sc.st.net.variables))
	for in := &sc; in != nil; in = in.outer {
		for _, s := range in.sources {
			names, _ := s.layout.Fields(nil)
			known = append(append(known, names...), s.name())
		}
	}
	name := ref.Path[0].Name
	hint := check.Suggest(name, slices.Values(known))
	if len(sc.sources) == 1 && sc.sources[0].stream != "" {
		return ast.Errorf(ref, "%s has no property %q%s", sc.sources[0].stream, name, hint)
	}
	return ast.Errorf(ref, "there is no property or variable %q here%s", name, hint)
}
