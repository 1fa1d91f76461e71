package pattern

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/ranged"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// reads is what an expression in a filter depends on.
type reads uint8

const (
	readsEvent reads = 1 << iota
	readsTags
	readsWorld // variables, the clock or a subquery, which change while a filter waits
)

func (c *compiler) filter(tree *ast.Filter) (*filter, error) {
	in, err := c.input(tree.Stream)
	if err != nil {
		return nil, err
	}
	f := &filter{input: in, vetoes: c.vetoes, loops: c.loops, seed: maphash.MakeSeed(), buckets: make(map[uint64]*state)}
	in.filters = append(in.filters, f)
	scope := filterScope{c, in, tree.Tag.Name}
	for _, condition := range ast.Conjuncts(tree.Where) {
		if err := scope.add(f, condition); err != nil {
			return nil, err
		}
	}
	in.wanted = append(in.wanted, scope.expectation(tree.Where))
	if len(f.tagKey) == 0 {
		f.byRange = ranged.New[*state](ast.Conjuncts(tree.Where), scope.sides)
	}
	if tree.Tag.Name != "" {
		f.tag, err = c.declare(tree.Tag, in)
	}
	return f, err
}

func (c *compiler) input(stream ast.Ident) (_ *input, err error) {
	if i := slices.IndexFunc(c.inputs, func(in *input) bool { return in.name == stream.Name }); i >= 0 {
		return c.inputs[i], nil
	}
	in := &input{pattern: c.pattern, name: stream.Name}
	c.inputs = append(c.inputs, in)
	in.Layout, err = c.host.Listen(stream, in.take)
	return in, err
}

func (c *compiler) declare(name ast.Ident, in *input) (*tag, error) {
	t := c.find(name.Name)
	switch {
	case t == nil:
		t = &tag{name: name.Name, input: in, owner: c.repeat}
		c.tags = append(c.tags, t)
	case t.input != in:
		return nil, ast.Errorf(name, "the tag %q is already an event of %s", t.name, t.input.name)
	case t.owner != c.repeat:
		return nil, ast.Errorf(name, "the tag %q is used both inside a repeat and outside it", t.name)
	}
	return t, nil
}

// A filterScope finds names in a filter: in the event, or else in earlier tags.
type filterScope struct {
	*compiler
	in     *input
	ownTag string
}

// add puts a condition in the part of f that can test it most cheaply.
func (sc filterScope) add(f *filter, condition ast.Expr) error {
	if ofEvent, ofTags, ok := sc.equality(condition); ok {
		x, err := sc.host.Compile(ofEvent, sc.names)
		if err != nil {
			return err
		}
		y, err := sc.host.Compile(ofTags, sc.names)
		if err == nil {
			x, y, err = scalar.Comparable(x, y)
		}
		f.eventKey, f.tagKey = append(f.eventKey, x), append(f.tagKey, y)
		return err
	}
	x, err := sc.condition(condition, sc.names)
	if sc.reads(condition)&readsTags == 0 {
		f.gate = append(f.gate, x)
	} else {
		f.residue = append(f.residue, x)
	}
	return err
}

// equality splits a condition that can be indexed into its two sides.
func (sc filterScope) equality(condition ast.Expr) (ofEvent, ofTags ast.Expr, ok bool) {
	b, ok := condition.(*ast.Binary)
	if !ok || b.Op != ast.Equal {
		return nil, nil, false
	}
	x, y := sc.reads(b.X), sc.reads(b.Y)
	if x == readsTags {
		return b.Y, b.X, y&readsTags == 0
	}
	return b.X, b.Y, y == readsTags && x&readsTags == 0
}

// sides is a [ranged.Sides], whose items are the states that wait.
func (sc filterScope) sides(ofTags, ofEvent ast.Expr) (x, y scalar.Expr, ok bool) {
	if sc.reads(ofTags) != readsTags || sc.reads(ofEvent)&readsTags != 0 {
		return x, y, false
	}
	x, errX := sc.host.Compile(ofTags, sc.names)
	y, errY := sc.host.Compile(ofEvent, sc.names)
	return x, y, errX == nil && errY == nil
}

// expectation resolves the names in a condition now, before later tags can hide them.
func (sc filterScope) expectation(condition ast.Expr) flow.Expectation {
	paths := map[*ast.Ref][]ast.Step{}
	ast.Inspect(condition, func(e ast.Expr) bool {
		if ref, ok := e.(*ast.Ref); ok {
			if where, path := sc.locate(ref.Path); where == readsEvent {
				paths[ref] = path
			}
		}
		return true
	})
	return flow.Expectation{Condition: condition, Paths: paths}
}

func (sc filterScope) reads(e ast.Expr) (all reads) {
	switch e := e.(type) {
	case *ast.Ref:
		all, _ = sc.locate(e.Path)
	case *ast.Subquery:
		all = readsEvent | readsTags | readsWorld
	case *ast.Call:
		if strings.EqualFold(e.Name, "current_timestamp") {
			all = readsWorld
		}
	}
	for _, operand := range ast.Operands(e) {
		if !scalar.IsClass(operand, e) {
			all |= sc.reads(operand)
		}
	}
	return all
}

// locate says where a path starts, and returns the rest of it from there.
func (sc filterScope) locate(path []ast.Step) (reads, []ast.Step) {
	first := path[0].Name
	fields, open := sc.in.Fields(nil)
	isField := slices.Contains(fields, first)
	switch {
	case len(path) == 1 && (isField || open && !sc.host.IsVariable(first)):
		return readsEvent, path
	case first == sc.ownTag:
		return readsEvent, path[1:]
	case sc.find(first) != nil:
		return readsTags, path
	case !isField && sc.host.IsVariable(first):
		return readsWorld, path
	case !isField && first == sc.in.name:
		return readsEvent, path[1:]
	case !isField && !open && len(path) > 1 && len(sc.tags) > 0: // most likely a mistyped tag
		return readsTags, path
	}
	return readsEvent, path
}

func (sc filterScope) names(e ast.Expr) (scalar.Expr, bool, error) {
	ref, ok := e.(*ast.Ref)
	if !ok {
		return scalar.Expr{}, false, nil
	}
	switch where, path := sc.locate(ref.Path); where {
	case readsEvent:
		return read(sc.in, path, &sc.in.row)
	case readsTags:
		return read(sc.compiler, path, &sc.bound)
	default:
		return scalar.Expr{}, false, nil
	}
}
