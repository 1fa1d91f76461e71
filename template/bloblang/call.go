package bloblang

import (
	"maps"
	"slices"
	"sync"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/expr"
)

var methods = sync.OnceValue(func() map[string]routine {
	all := make(map[string]routine)
	for _, group := range []map[string]routine{valueMethods(), textMethods(), listMethods(), objectMethods(), timeMethods()} {
		maps.Copy(all, group)
	}
	return all
})

// method reads the arguments of a method, after its "(".
func (p *parser) method(name string, offset int, target *expr.Node) *expr.Node {
	r, known := methods()[name]
	switch {
	case !known:
		p.failf(offset, "the method %s() is not supported%s", name, check.Suggest(name, maps.Keys(methods())))
	case p.use == forURL && name == "escape_url_query":
		r.run = itself
	case p.use != forText && name == "string":
		r.on = values
	case p.use != forText && name == "format":
		r.rest = values
	}
	args, context := p.arguments(name, offset, r)
	return p.call(name+"()", offset, r, context, append([]*expr.Node{target}, args...)...)
}

// function reads the arguments of a function, after its "(".
func (p *parser) function(name string, offset int) *expr.Node {
	r, known := functions()[name]
	_, isMethod := methods()[name]
	switch {
	case known:
	case name == "meta" || name == "metadata" || name == "root_meta":
		p.failf(offset, "metadata, as from %s(), is not supported; read a field of the event instead", name)
	case isMethod:
		p.failf(offset, "%s is a method; write it after a value, as in this.name.%[1]s()", name)
	default:
		p.failf(offset, "the function %s() is not supported%s", name, check.Suggest(name, maps.Keys(functions())))
	}
	args, _ := p.arguments(name, offset, r)
	if name == "json" && p.err == nil && args[0] != nil && args[0].Kind() == event.String && args[0].Value.Text() != "" {
		keys, err := keysOf(args[0].Value.Text())
		if err != nil {
			p.failf(args[0].Offset, "%v", err)
		}
		return p.field(offset, keys)
	}
	return p.call(name+"()", offset, r, nil, args...)
}

// arguments returns one for each parameter, nil where it is left out, and then any more.
func (p *parser) arguments(name string, offset int, r routine) (args []*expr.Node, context *event.Value) {
	args = make([]*expr.Node, len(r.params))
	count := 0
	p.list(")", func() {
		start, i := p.at, count
		count++
		if label, ok := p.wordBefore(":"); ok {
			if i = slices.IndexFunc(r.params, func(p param) bool { return p.name == label }); i < 0 {
				p.failf(start, "%s() has no argument named %s", name, label)
				return
			}
			p.blank()
		}
		switch {
		case i >= len(r.params) && r.rest == 0:
			p.failf(start, "too many arguments for %s(), which takes %d", name, len(r.params))
		case i >= len(r.params):
			args = append(args, p.query())
		case args[i] != nil:
			p.failf(start, "%s() is given its %s twice", name, r.params[i].name)
		case r.params[i].kinds&scoped != 0:
			context = new(event.Value)
			args[i] = p.within(context, p.query)
		default:
			args[i] = p.query()
			if want := r.params[i].kinds; p.err == nil && want&lazy == 0 && args[i].IsConstant() && !want.has(args[i].Value) {
				p.failf(start, "%v", mismatch(name+"()", want, args[i].Value))
			}
		}
	})
	for i, param := range r.params {
		if args[i] == nil && param.kinds&omitted == 0 {
			p.failf(offset, "%s() needs its argument %q", name, param.name)
		}
	}
	return args, context
}
