package ast

import "slices"

// Operands returns the expressions directly within e. Those of a subquery's
// Select are in another scope, and are not among them.
func Operands(e Expr) []Expr {
	var all []Expr
	switch e := e.(type) {
	case *Period:
		for _, part := range e.Parts {
			all = append(all, part.Count)
		}
	case *Unary:
		all = []Expr{e.X}
	case *Binary:
		all = []Expr{e.X, e.Y}
	case *Between:
		all = []Expr{e.X, e.Low, e.High}
	case *In:
		all = append([]Expr{e.X}, e.List...)
	case *Like:
		all = []Expr{e.X, e.Pattern, e.Escape}
	case *Regexp:
		all = []Expr{e.X, e.Pattern}
	case *Case:
		all = []Expr{e.Value}
		for _, when := range e.Whens {
			all = append(all, when.If, when.Then)
		}
		all = append(all, e.Else)
	case *Cast:
		all = []Expr{e.X}
	case *Call:
		all = append([]Expr{e.Receiver}, e.Args...)
	case *Array:
		all = slices.Clone(e.Items)
	case *Subquery:
		all = []Expr{e.X}
	}
	return slices.DeleteFunc(all, func(e Expr) bool { return e == nil })
}

// Inspect calls visit for e, which may be nil, and then, if visit returns true,
// inspects its [Operands].
func Inspect(e Expr, visit func(Expr) bool) {
	if e != nil && visit(e) {
		for _, operand := range Operands(e) {
			Inspect(operand, visit)
		}
	}
}

// Conjuncts returns the conditions that e, which may be nil, joins with And.
func Conjuncts(e Expr) []Expr {
	if e == nil {
		return nil
	}
	if b, ok := e.(*Binary); ok && b.Op == And {
		return append(Conjuncts(b.X), Conjuncts(b.Y)...)
	}
	return []Expr{e}
}

// Ordering returns the sides of a condition that says one is below the other, or no more than it.
func Ordering(condition Expr) (lesser, greater Expr, ok bool) {
	switch b, _ := condition.(*Binary); {
	case b == nil:
	case b.Op == Less, b.Op == LessEq:
		return b.X, b.Y, true
	case b.Op == Greater, b.Op == GreaterEq:
		return b.Y, b.X, true
	}
	return nil, nil, false
}

// SameValue reports whether two expressions are one, or name the same thing.
func SameValue(a, b Expr) bool {
	x, _ := a.(*Ref)
	y, _ := b.(*Ref)
	return a == b || x != nil && y != nil && slices.EqualFunc(x.Path, y.Path, func(s, t Step) bool {
		s.Pos = t.Pos
		return s == t
	})
}
