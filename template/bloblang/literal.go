package bloblang

import (
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// array reads what follows "[". Elements that are deleted() or nothing are left out.
func (p *parser) array(offset int) *expr.Node {
	var elements []*expr.Node
	p.list("]", func() { elements = append(elements, p.query()) })
	f, children := p.frame, make([]expr.Child, 0, len(elements))
	return enclosure("[]", offset, 0, func(*event.Event) (event.Value, error) {
		children = children[:0]
		for _, element := range elements {
			if v, err := f.optional(element); err != nil {
				return nothing, err
			} else if v != nothing {
				children = append(children, expr.Child{Value: v})
			}
		}
		return f.collect(event.Array, children)
	}, elements...)
}

// object reads what follows "{", and leaves members out as array does.
func (p *parser) object(offset int) *expr.Node {
	var members []*expr.Node // keys and their values, by turns
	p.list("}", func() {
		key := p.query()
		if p.err == nil && key.IsConstant() && key.Kind() != event.String {
			p.failf(key.Offset, "%v", mismatch("a key", texts, key.Value))
		}
		p.expect(":")
		p.blank()
		members = append(members, key, p.query())
	})
	f, object := p.frame, new(draft)
	return enclosure("{}", offset, 0, func(*event.Event) (event.Value, error) {
		object.become(nothing)
		object.unfold(f)
		for i := 0; i < len(members); i += 2 {
			key, err := f.operand(members[i])
			if err != nil {
				return nothing, err
			}
			if key.Kind() != event.String {
				return nothing, mismatch("a key", texts, key)
			}
			v, err := f.optional(members[i+1])
			if err == nil && v != nothing {
				err = object.set(f, []string{key.Text()}, v)
			}
			if err != nil {
				return nothing, err
			}
		}
		return object.get(f, nil)
	}, members...)
}

// optional evaluates n, and takes deleted() as nothing.
func (f *frame) optional(n *expr.Node) (event.Value, error) {
	v, err := n.Eval(f.event)
	if isDeleted(err) {
		return nothing, nil
	}
	return v, err
}

// subscript reads the rest of target[index] or target[low:high].
func (p *parser) subscript(offset int, target *expr.Node) *expr.Node {
	bound := func(ends string) *expr.Node {
		if p.blank(); p.sees(ends) {
			return nil
		}
		defer p.blank()
		return p.query()
	}
	low := bound(":")
	if !p.take(":") {
		p.expect("]")
		return p.call("an index", offset, routine{on: texts | arrays, params: []param{{"index", numbers}}, run: index}, nil, target, low)
	}
	high := bound("]")
	if p.sees(":") {
		p.failf(p.at, "a step in a slice is not supported")
	}
	p.expect("]")
	bounds := []param{{"low", numbers | omitted}, {"high", numbers | omitted}}
	return p.call("a slice", offset, routine{on: texts | arrays, params: bounds, run: cut}, nil, target, low, high)
}
