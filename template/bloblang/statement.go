package bloblang

import (
	"fmt"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// mapping reads statements, or a lone query that stands for root = query.
func (p *parser) mapping() *expr.Node {
	p.take("\uFEFF")
	p.blank()
	start := p.at
	tree := p.statements(start, "")
	if p.err == nil && len(tree.Args) == 0 {
		p.failf(start, "the mapping is empty; to keep the event, write root = this")
	}
	if p.err == nil {
		return tree
	}
	lone := newParser(p.src, start, p.use)
	tree = lone.assignment(start, nil, lone.query())
	if lone.blank(); !lone.done() {
		return nil
	}
	if lone.err == nil || lone.reached > p.reached {
		*p = *lone
	}
	return tree
}

// statements reads one statement a line, through closer or else to the end.
func (p *parser) statements(offset int, closer string) *expr.Node {
	var list []*expr.Node
	ended := func() bool { return p.done() || closer != "" && p.sees(closer) }
	for p.blank(); !ended(); {
		list = append(list, p.statement())
		if !p.blank() && !ended() {
			p.want("the end of the line")
		}
	}
	p.expect(closer)
	return enclosure("block", offset, expr.Varies, func(e *event.Event) (event.Value, error) {
		for _, statement := range list {
			if _, err := statement.Eval(e); err != nil {
				return nothing, err
			}
		}
		return nothing, nil
	}, list...)
}

func (p *parser) statement() *expr.Node {
	offset := p.at
	first := p.word()
	if first == "" {
		p.want("an assignment such as root.name = this.name")
	}
	path := []string{first}
	for p.take(".") {
		path = append(path, p.name())
	}
	p.spaces()
	switch alone := len(path) == 1; {
	case alone && first == "meta":
		p.failf(offset, "meta is not supported; set a field of root instead")
	case p.sees("=") && !p.sees("=="):
	case alone && first == "let":
		return p.let(offset)
	case alone && first == "if":
		return p.conditional(offset, true)
	case alone && (first == "map" || first == "import" || first == "from"):
		p.failf(offset, "%s is not supported; write the assignments in place", first)
	default:
		p.want(`"="`)
	}
	if len(path) > event.MaxDepth {
		p.failf(offset, "this path has more than %d steps", event.MaxDepth)
	}
	if first == "root" {
		path = path[1:]
	}
	return p.assignment(offset, path, p.assigned())
}

func (p *parser) assigned() *expr.Node {
	p.spaces()
	p.expect("=")
	p.spaces()
	return p.query()
}

func (p *parser) assignment(offset int, path []string, value *expr.Node) *expr.Node {
	f, src := p.frame, p.src
	return enclosure("=", offset, expr.Varies, func(e *event.Event) (event.Value, error) {
		v, err := value.Eval(e)
		switch {
		case isDeleted(err):
			f.delete(path)
			return nothing, nil
		case err == nil && v.Kind() != event.Missing:
			err = f.assign(path, v)
		}
		return nothing, onLine(src, offset, err)
	}, value)
}

func (f *frame) assign(path []string, v event.Value) error {
	if f.dropped && len(path) > 0 {
		return fmt.Errorf("cannot set %q after root = deleted()", path[0])
	}
	f.dropped = false
	if err := f.spend(v); err != nil {
		return err
	}
	return f.root.set(f, path, v)
}

func (f *frame) delete(path []string) {
	if len(path) == 0 {
		f.dropped = true
		f.root.become(nothing)
	} else if !f.dropped {
		f.root.unfold(f)
		f.root.remove(f, path, true)
	}
}

func (p *parser) let(offset int) *expr.Node {
	name := p.name()
	value, src := p.assigned(), p.src
	variable := p.variables[name]
	if variable == nil {
		variable = new(event.Value)
		p.variables[name], p.frame.variables = variable, append(p.frame.variables, variable)
	}
	return enclosure("let", offset, expr.Varies, func(e *event.Event) (event.Value, error) {
		switch v, err := value.Eval(e); {
		case isDeleted(err):
			*variable = nothing
		case err != nil:
			return nothing, onLine(src, offset, err)
		case v.Kind() != event.Missing:
			*variable = v
		}
		return nothing, nil
	}, value)
}

func onLine(src string, offset int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("mapping, line %d: %w", 1+strings.Count(src[:offset], "\n"), err)
}
