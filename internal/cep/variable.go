package cep

import (
	"maps"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

// A variable is the state of the statement that creates it.
type variable struct {
	Field
	owner    *statement
	constant bool
	// fixed is set for a constant whose value is known at load.
	fixed bool
	value event.Value
	bytes int
	users []*statement
}

func (st *statement) createVariable(tree *ast.CreateVariable) {
	v := &variable{Field: Field{Name: tree.Variable.Name, Type: st.typeNamed(tree.Type)}, owner: st, constant: tree.Constant, value: event.OfNull()}
	initial := null()
	if tree.Value != nil {
		if !isPlain(tree.Value) {
			st.refuse(tree.Value, "a variable's first value may use only constants, functions and earlier variables")
		} else {
			initial = scope{st: st}.compileAs(tree.Value, v.Type)
		}
	}
	if st.net.variables[v.Name] != nil {
		st.refuse(tree.Variable, "there is already a variable named %q", v.Name)
		return
	}
	st.net.variables[v.Name] = v
	if v.fixed = v.constant && initial.IsConstant(); v.fixed {
		v.value = initial.Value
		return
	}
	st.share(&v.users)
	st.parts = append(st.parts, v)
	st.starters = append(st.starters, func() {
		value, _ := st.Eval(initial)
		v.set(value)
	})
}

// reader returns the variable as an expression of st.
func (v *variable) reader(st *statement) scalar.Expr {
	if v.fixed {
		st.depends = append(st.depends, v.owner.fingerprint())
		return scalar.Constant(v.Type, v.value)
	}
	st.depends = append(st.depends, v.Type.String())
	st.share(&v.users)
	st.note(trace{varies: true})
	return scalar.Leaf(v.Type, func(*event.Event) (event.Value, error) { return v.value, nil })
}

func (v *variable) set(value event.Value) {
	bytes := flow.Row{value}.Size()
	v.owner.Charge(bytes - v.bytes)
	v.value, v.bytes = scalar.Detach(value), bytes
}

func (v *variable) Save(e *flow.Encoder) { e.Value(v.value) }
func (v *variable) Load(d *flow.Decoder) { v.set(d.Value()) }

func (st *statement) compileOnSet(tree *ast.OnSet) {
	trigger := st.newTrigger(tree.Trigger)
	var targets []*variable
	var values []scalar.Expr
	for _, assignment := range tree.Set {
		name := pathText(assignment.Target.Path)
		switch v := st.net.variables[name]; {
		case v == nil:
			st.refuse(assignment.Target, "there is no variable %q%s", name, check.Suggest(name, maps.Keys(st.net.variables)))
		case v.constant:
			st.refuse(assignment.Target, "%q is a constant, and cannot be set", name)
		default:
			v.reader(st)
			targets, values = append(targets, v), append(values, trigger.scope().compileAs(assignment.Value, v.Type))
		}
	}
	before := make(flow.Row, len(targets))
	trigger.each(func() {
		for i, v := range targets {
			before[i] = v.value
			value, ok := st.Eval(values[i])
			if grows := (flow.Row{value}).Size() - v.bytes; ok && grows > 0 && st.net.held+int64(grows) > st.net.limit {
				st.Report(st.net.errFull())
				ok = false
			}
			if !ok { // they are set together or not at all
				for j, undone := range slices.Backward(targets[:i]) {
					undone.set(before[j])
				}
				return
			}
			v.set(value)
		}
	})
}
