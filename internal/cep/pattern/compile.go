package pattern

import (
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

type compiler struct {
	*pattern
	host   flow.Host
	inputs []*input
	// What is around the part in hand.
	repeat *ast.Repeat
	vetoes int
	loops  bool
}

func (c *compiler) compile(tree ast.Pattern, leads bool) (n *node, err error) {
	n = &node{leads: leads}
	switch tree := tree.(type) {
	case *ast.Filter:
		n.operator, err = c.filter(tree)
	case *ast.Interval:
		i := new(interval)
		n.operator = i
		i.after, err = c.span(tree.After, "timer:interval", leads)
	case *ast.At:
		a := new(at)
		n.operator = a
		a.schedule, err = newSchedule(tree)
	case *ast.FollowedBy:
		err = c.followedBy(n, tree)
	case *ast.AllOf:
		err = c.allOf(n, tree)
	case *ast.AnyOf:
		err = c.operands(n, leads, tree.Parts...)
		n.operator, n.instant = anyOf{}, slices.ContainsFunc(n.operands, isInstant)
	case *ast.Absent:
		n.operator, n.instant = new(absent), true
		restore := c.looping(false) // a match goes no further than this
		err = c.veto(n, tree.X, "not")
		restore()
	case *ast.Every:
		err = c.every(n, tree)
	case *ast.Repeat:
		err = c.repeats(n, tree)
	case *ast.Within:
		err = c.within(n, tree)
	case *ast.While:
		w := &while{layout: &c.layout}
		n.operator = w
		if err = c.patient(n, leads, tree.X, "while"); err == nil {
			w.holds, err = c.condition(tree.Holds, c.tagNames)
		}
	}
	return n, err
}

func isInstant(n *node) bool { return n.instant }

func (c *compiler) operands(n *node, leads bool, trees ...ast.Pattern) error {
	for _, tree := range trees {
		operand, err := c.compile(tree, leads)
		if err != nil {
			return err
		}
		n.operands = append(n.operands, operand)
	}
	return nil
}

// patient adds an operand that must wait for something, lest it loop for ever.
func (c *compiler) patient(n *node, leads bool, tree ast.Pattern, operator string) error {
	if err := c.operands(n, leads, tree); err != nil {
		return err
	}
	if n.operands[len(n.operands)-1].instant {
		return ast.Errorf(tree, `this is true before anything has happened, so %s cannot wait for it; `+
			`join "not" to an event or a timer with "and"`, operator)
	}
	return nil
}

func (c *compiler) veto(n *node, tree ast.Pattern, operator string) error {
	c.vetoes++
	defer func() { c.vetoes-- }()
	return c.patient(n, n.leads, tree, operator)
}

// looping says whether what is compiled next can match without end, until restore is called.
func (c *compiler) looping(loops bool) (restore func()) {
	outer := c.loops
	c.loops = loops
	return func() { c.loops = outer }
}

func (c *compiler) followedBy(n *node, tree *ast.FollowedBy) error {
	n.operator, n.instant = followedBy{}, true
	for i, step := range tree.Steps {
		if err := c.operands(n, n.leads && n.instant, step); err != nil {
			return err
		}
		n.instant = n.instant && n.operands[i].instant
	}
	return nil
}

func (c *compiler) allOf(n *node, tree *ast.AllOf) error {
	if err := c.operands(n, n.leads, tree.Parts...); err != nil {
		return err
	}
	a := new(allOf)
	n.operator, n.instant = a, true
	for slot, operand := range n.operands {
		n.instant = n.instant && operand.instant
		// Something must match, so the last operand is needed if no other is.
		if negative, ok := operand.operator.(*absent); ok && (a.needed != nil || slot < len(n.operands)-1) {
			negative.implied = true
		} else {
			a.needed = append(a.needed, slot)
		}
	}
	a.choice = make([]int, len(a.needed))
	return nil
}

func (c *compiler) every(n *node, tree *ast.Every) (err error) {
	e := &every{layout: &c.layout}
	n.operator = e
	if tree.Expiry != nil {
		if e.expiry, err = c.span(tree.Expiry, "every-distinct's expiry", true); err != nil {
			return err
		}
	}
	defer c.looping(true)()
	if err := c.patient(n, true, tree.X, "every"); err != nil {
		return err
	}
	if f, ok := n.operands[0].operator.(*filter); ok {
		e.lasting, f.lasting = true, true
	}
	for _, value := range tree.Distinct {
		x, err := c.host.Compile(value, c.tagNames)
		if err != nil {
			return err
		}
		e.distinct = append(e.distinct, x)
	}
	return nil
}

func (c *compiler) repeats(n *node, tree *ast.Repeat) (err error) {
	r := new(repeat)
	n.operator = r
	if tree.Until == nil && tree.Min != tree.Max && !sameLiteral(tree.Min, tree.Max) {
		return ast.Errorf(tree, `a range of repeats needs "until" to end it`)
	}
	if r.most, err = c.count(tree.Max, "the number of repeats", 1); err != nil {
		return err
	}
	if r.least, err = c.count(tree.Min, "the number of repeats", 0); err != nil {
		return err
	}
	if r.least != nil && r.most != nil && r.least.IsConstant() && r.most.IsConstant() {
		if err := checkBounds(scalar.IntOf(r.least.Value), scalar.IntOf(r.most.Value)); err != nil {
			return ast.Errorf(tree, "%v", err)
		}
	}
	outer, before := c.repeat, len(c.tags)
	c.repeat = tree
	restore := c.looping(c.loops || tree.Until != nil)
	if err := c.patient(n, true, tree.X, "a repeat"); err != nil {
		return err
	}
	restore()
	c.repeat, r.tags = outer, slices.Clone(c.tags[before:])
	for _, t := range r.tags {
		if !t.repeated {
			t.repeated, t.count = true, c.addColumn()
		}
	}
	if tree.Until == nil {
		return nil
	}
	return c.veto(n, tree.Until, "until")
}

func sameLiteral(a, b ast.Expr) bool {
	x, _ := a.(*ast.Literal)
	y, _ := b.(*ast.Literal)
	return x != nil && y != nil && x.Int == y.Int
}

func (c *compiler) within(n *node, tree *ast.Within) (err error) {
	w := new(within)
	if w.limit, err = c.span(tree.Limit, "timer:within", n.leads); err != nil {
		return err
	}
	if w.most, err = c.count(tree.Max, "the number of matches", 1); err != nil {
		return err
	}
	err = c.operands(n, n.leads, tree.X)
	n.operator, n.instant = w, slices.ContainsFunc(n.operands, isInstant)
	return err
}

// span compiles a length of time. One that leads a loop must let time pass.
func (c *compiler) span(e ast.Expr, what string, positive bool) (*amount, error) {
	x, err := c.host.Span(e, c.tagNames)
	if err != nil {
		return nil, err
	}
	a := &amount{layout: &c.layout, Expr: x, what: what + ", in milliseconds,"}
	if positive {
		a.least = 1
	}
	return a, a.checkConstant(e)
}

// count compiles a number of times, or nothing.
func (c *compiler) count(e ast.Expr, what string, least int64) (*amount, error) {
	if e == nil {
		return nil, nil
	}
	x, err := c.host.Compile(e, c.tagNames)
	if err == nil {
		x, err = x.As(scalar.Long)
	}
	if err != nil {
		return nil, err
	}
	a := &amount{layout: &c.layout, Expr: x, what: what, least: least}
	return a, a.checkConstant(e)
}

func (a *amount) checkConstant(at ast.Node) error {
	if _, err := a.check(a.Value); err != nil && a.IsConstant() {
		return ast.Errorf(at, "%v", err)
	}
	return nil
}

// tagNames finds names outside a filter, where there are only tags and variables.
func (c *compiler) tagNames(e ast.Expr) (scalar.Expr, bool, error) {
	ref, ok := e.(*ast.Ref)
	if !ok || c.find(ref.Path[0].Name) == nil && c.host.IsVariable(ref.Path[0].Name) {
		return scalar.Expr{}, false, nil
	}
	return read(c, ref.Path, &c.bound)
}

// read returns the expression for a property of whichever row is in hand.
func read(l flow.Layout, path []ast.Step, row *flow.Row) (scalar.Expr, bool, error) {
	column, err := l.Column(path)
	return scalar.Leaf(column.Type, func(*event.Event) (event.Value, error) { return (*row)[column.Index], nil }), true, err
}

func (c *compiler) condition(e ast.Expr, names flow.Names) (scalar.Expr, error) {
	x, err := c.host.Compile(e, names)
	if err != nil {
		return x, err
	}
	return x.As(scalar.Bool)
}
