package recognize

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/aggregate"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

// maxLookBack limits how far prev reaches.
const maxLookBack = 1000

// A scope finds the names in one measure or definition.
type scope struct {
	compiler
	defining   int
	readsTrail bool // it depends on which variable took an earlier row
}

func (sc *scope) resolve(e ast.Expr) (x scalar.Expr, found bool, err error) {
	switch e := e.(type) {
	case *ast.Ref:
		if sc.isVariable(e) {
			break
		}
		v, index, path, err := sc.split(e)
		if err != nil {
			return x, true, err
		}
		sc.readsTrail = sc.readsTrail || v != anyVariable && v != sc.defining || index != lastIndex
		return sc.read(path, func() flow.Row { return sc.row(sc.attempt.rowOf(v, index)) })
	case *ast.Call:
		switch name := strings.ToLower(e.Name); {
		case e.Receiver != nil:
		case name == "prev":
			x, err = sc.prev(e)
			return x, true, err
		case aggregate.Is(name) && len(e.Args) == 1:
			sc.readsTrail = true
			x, err = sc.aggregate(name, e)
			return x, true, err
		}
	}
	return x, false, nil
}

// isVariable reports whether a name is one of the program's variables, not the pattern's.
func (c compiler) isVariable(ref *ast.Ref) bool {
	name := ref.Path[0].Name
	fields, _ := c.in.Fields(nil)
	return c.host.IsVariable(name) && !slices.Contains(c.variables, name) && !slices.Contains(fields, name)
}

// split takes "A[1].x" apart. A bare property is of the last row, whichever variable took it.
func (c compiler) split(ref *ast.Ref) (variable, index int, path []ast.Step, err error) {
	name := ref.Path[0].Name
	variable, path = slices.Index(c.variables, name), ref.Path[1:]
	fields, open := c.in.Fields(nil)
	switch {
	case variable < 0 && len(path) > 0 && !open && !slices.Contains(fields, name):
		return 0, 0, nil, ast.Errorf(ref, "the pattern has no variable %.60q%s", name, check.Suggest(name, slices.Values(c.variables)))
	case variable < 0:
		return anyVariable, lastIndex, ref.Path, nil
	case len(path) > 0 && path[0].IsIndex:
		return variable, path[0].Index, path[1:], nil
	}
	return variable, lastIndex, path, nil
}

// row returns a row of the partition in hand, or nil if it has none of that number.
func (r *recognizer) row(n int) flow.Row {
	if n < r.partition.base {
		return nil
	}
	return r.partition.entry(n).row
}

func (c compiler) read(path []ast.Step, from func() flow.Row) (scalar.Expr, bool, error) {
	column, err := c.in.Column(path)
	return scalar.Leaf(column.Type, func(*event.Event) (event.Value, error) {
		if row := from(); row != nil {
			return row[column.Index], nil
		}
		return event.OfNull(), nil
	}), true, err
}

// focused compiles an expression of the row in focus, and says whose rows it names.
func (c compiler) focused(call *ast.Call, arg ast.Expr) (x scalar.Expr, variable int, err error) {
	variable = anyVariable
	x, err = c.host.Compile(arg, func(e ast.Expr) (scalar.Expr, bool, error) {
		ref, ok := e.(*ast.Ref)
		if !ok || c.isVariable(ref) {
			return scalar.Expr{}, false, nil
		}
		v, index, path, err := c.split(ref)
		if err == nil && (index != lastIndex || v != anyVariable && variable != anyVariable && v != variable) {
			err = ast.Errorf(ref, "%s reads the rows of one pattern variable, with no index", call.Name)
		}
		if err != nil {
			return scalar.Expr{}, true, err
		}
		variable = max(variable, v)
		return c.read(path, func() flow.Row { return c.row(c.focus) })
	})
	return x, variable, err
}

// prev reads the partition's rows before the one that is being tested.
func (sc *scope) prev(call *ast.Call) (scalar.Expr, error) {
	args, back := call.Args, 1
	if len(args) == 2 {
		for i, arg := range call.Args {
			if n, ok := arg.(*ast.Literal); ok && n.Kind == ast.Int && 0 <= n.Int && n.Int <= maxLookBack {
				args, back = call.Args[1-i:2-i], int(n.Int)
			}
		}
	}
	if len(args) != 1 {
		return scalar.Expr{}, ast.Errorf(call, "prev takes a property, and perhaps a number of rows up to %d", maxLookBack)
	}
	x, v, err := sc.focused(call, args[0])
	if err != nil {
		return x, err
	}
	if sc.defining == anyVariable || v != anyVariable && v != sc.defining {
		return x, ast.Errorf(call, "prev can be used only in define, on the variable that is being defined")
	}
	sc.lookBack = max(sc.lookBack, back)
	return scalar.Leaf(x.Type, func(e *event.Event) (event.Value, error) {
		sc.focus = sc.attempt.last - back
		return x.Eval(e)
	}), nil
}

func (c compiler) aggregate(name string, call *ast.Call) (_ scalar.Expr, err error) {
	arg, v := scalar.Constant(scalar.Bool, event.OfBool(true)), anyVariable
	if star, ok := call.Args[0].(*ast.Star); !ok || star.Of != nil || name != "count" {
		if arg, v, err = c.focused(call, call.Args[0]); err != nil {
			return arg, err
		}
	}
	f, err := aggregate.Compile(name, arg, call.Distinct, aggregate.Never)
	if err != nil {
		return arg, ast.Errorf(call, "%v", err)
	}
	return scalar.Leaf(f.Result, func(e *event.Event) (event.Value, error) {
		state := f.New()
		for _, c.focus = range c.attempt.rowsOf(v) {
			value, err := f.Arg.Eval(e)
			if err != nil {
				return value, err
			}
			if f.TakesNull || !value.IsNull() {
				state.Add(c.partition.entry(c.focus).id, value)
			}
		}
		return state.Value(), nil
	}), nil
}
