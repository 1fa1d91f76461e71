package bloblang

import (
	"maps"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
)

// A parser builds a tree whose functions are bound to one frame.
type parser struct {
	scanner
	frame   *frame
	use     purpose
	nesting int
	// contexts hold what "this" means, the innermost last. Nil is the event.
	contexts  []*event.Value
	lambdas   map[string]*event.Value
	variables map[string]*event.Value
}

func newParser(src string, start int, use purpose) *parser {
	p := &parser{
		scanner: scanner{src: src, at: start}, frame: &frame{event: new(event.Event)}, use: use,
		contexts: []*event.Value{nil}, lambdas: map[string]*event.Value{}, variables: map[string]*event.Value{},
	}
	if len(src) > dsl.MaxLength {
		p.err = tooLong(src)
	}
	return p
}

func tooLong(src string) error {
	return expr.Errorf(0, "this is %d bytes long, over the limit of %d; split it", len(src), dsl.MaxLength)
}

func (p *parser) finish(tree *expr.Node) (*program, error) {
	if p.err != nil {
		return nil, p.err
	}
	if err := tree.Compile(); err != nil {
		return nil, err
	}
	if p.frame.work > maxWork {
		return nil, expr.Errorf(tree.Offset, "%v", errTooSlow)
	}
	return &program{frame: p.frame, eval: tree.Eval}, nil
}

// descend counts a level of nesting until its result is called. The outermost is level 0.
func (p *parser) descend() (ascend func()) {
	if p.nesting > dsl.MaxNesting {
		p.failf(p.at, "this is nested more than %d levels deep; flatten it", dsl.MaxNesting)
	}
	p.nesting++
	return func() { p.nesting-- }
}

// form returns a node that evaluates args in its own way. They are compiled by the time eval runs.
func form(name string, offset int, effects expr.Effects, eval expr.Evaluator, args ...*expr.Node) *expr.Node {
	return &expr.Node{Offset: offset, Args: args, Func: &expr.Func{
		Name: name, MaxArgs: expr.Many, Effects: effects | expr.MayFail | expr.Catchable,
		Build: func(*expr.Node) (expr.Evaluator, error) { return eval, nil },
	}}
}

// enclosure is a form that is no link in a chain of operations. Its arguments must be read under descend.
func enclosure(name string, offset int, effects expr.Effects, eval expr.Evaluator, args ...*expr.Node) *expr.Node {
	n := form(name, offset, effects, eval, args...)
	n.Func.Encloses = true
	return n
}

func constant(offset int, v event.Value) *expr.Node { return &expr.Node{Offset: offset, Value: v} }

// precedence lists the operators from the loosest. Of two that start alike, the longer is first.
var precedence = [][]string{{"&&", "||"}, {"==", "!=", "<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%", "|"}}

func (p *parser) query() *expr.Node {
	defer p.descend()()
	return p.operation(0)
}

// enclosed reads a query and the closer after it.
func (p *parser) enclosed(closer string) *expr.Node {
	p.blank()
	n := p.query()
	p.blank()
	p.expect(closer)
	return n
}

func (p *parser) operation(level int) *expr.Node {
	if level == len(precedence) {
		return p.signed()
	}
	left := p.operation(level + 1)
	for {
		p.spaces()
		offset := p.at
		i := slices.IndexFunc(precedence[level], p.sees)
		if i < 0 || level > 0 && p.sees("||") {
			return left
		}
		p.take(precedence[level][i])
		p.blank()
		left = p.operator(precedence[level][i], offset, left, p.operation(level+1))
	}
}

func (p *parser) signed() *expr.Node {
	offset := p.at
	if !p.take("-") {
		return p.negated()
	}
	p.blank()
	operand := p.signedOperand()
	if operand.IsConstant() && operand.Kind() == event.Number { // keep its digits
		if text := operand.Value.Text(); !strings.HasPrefix(text, "-") {
			return constant(offset, expr.NumberOf(event.OfString("-"+text)))
		}
	}
	return p.operator("-", offset, constant(offset, event.OfInt(0)), operand)
}

func (p *parser) signedOperand() *expr.Node {
	defer p.descend()()
	return p.signed()
}

func (p *parser) negated() *expr.Node {
	offset := p.at
	if !p.take("!") {
		return p.chain()
	}
	p.spaces()
	return p.call("!", offset, methods()["not"], nil, p.chain())
}

// chain reads an operand with the fields, methods and indexes after it.
func (p *parser) chain() *expr.Node {
	ref := p.primary()
	for p.err == nil {
		offset := p.at
		if p.take("[") {
			ref = reference{node: p.subscript(offset, p.resolve(ref))}
			continue
		}
		if !p.take(".") {
			break
		}
		p.blank()
		offset = p.at
		if p.take("(") {
			ref = reference{node: p.scoped(offset, p.resolve(ref))}
		} else if name := p.name(); p.take("(") {
			ref = reference{node: p.method(name, offset, p.resolve(ref))}
		} else {
			ref.path = append(ref.path, name)
		}
	}
	return p.resolve(ref)
}

func (p *parser) primary() reference {
	offset := p.at
	var n *expr.Node
	switch {
	case p.take("("):
		n = p.enclosed(")")
	case p.take("["):
		n = p.array(offset)
	case p.take("{"):
		n = p.object(offset)
	case p.sees(`"`):
		n = constant(offset, event.OfString(p.quoted()))
	case p.take("$"):
		n = p.variable(offset)
	case p.take("@"):
		p.failf(offset, "metadata, such as @%s, is not supported; read a field of the event instead", p.word())
	case p.sees("'"):
		p.failf(offset, "write a string in double quotes")
	case !p.done() && isDigit(p.src[p.at]):
		n = constant(offset, p.number())
	default:
		return p.named(offset)
	}
	return reference{node: n}
}

// named reads an operand that starts with a word.
func (p *parser) named(offset int) reference {
	if name, ok := p.wordBefore("->"); ok {
		return reference{node: p.lambda(name, offset)}
	}
	word := p.word()
	switch word {
	case "":
		p.want("a value")
	case "true", "false":
		return reference{node: constant(offset, event.OfBool(word == "true"))}
	case "null":
		return reference{node: constant(offset, event.OfNull())}
	case "root":
		return reference{offset: offset, inRoot: true}
	case "this":
		return p.this(offset)
	}
	switch bound, isBound := p.lambdas[word]; {
	case word == "if" && p.startsClause():
		return reference{node: p.conditional(offset, false)}
	case word == "match" && p.startsClause():
		return reference{node: p.match(offset)}
	case p.take("("):
		return reference{node: p.function(word, offset)}
	case isBound:
		return held(offset, bound)
	}
	ref := p.this(offset)
	ref.path = []string{word}
	return ref
}

// startsClause tells the keywords if and match from fields of those names.
func (p *parser) startsClause() bool {
	start := p.at
	p.spaces()
	ok := p.at > start && !p.done() && !strings.ContainsRune("=|&<>+*/%,)]}#\n", rune(p.src[p.at]))
	return ok || p.sees("(") || p.sees("{")
}

func (p *parser) this(offset int) reference { return held(offset, p.contexts[len(p.contexts)-1]) }

// within reads a query in which "this" is what context holds.
func (p *parser) within(context *event.Value, read func() *expr.Node) *expr.Node {
	p.contexts = append(p.contexts, context)
	n := read()
	p.contexts = p.contexts[:len(p.contexts)-1]
	return n
}

// lambda gives the innermost context a name, and "this" the meaning that it had before.
func (p *parser) lambda(name string, offset int) *expr.Node {
	outer := p.contexts
	if _, taken := p.lambdas[name]; taken || name == "this" || name == "root" {
		p.failf(offset, "%q already has a meaning here; choose another name", name)
	} else if len(outer) == 1 {
		p.failf(offset, "a lambda belongs in a method such as map_each or filter")
	}
	if p.err != nil {
		return nil
	}
	if name != "_" {
		p.lambdas[name] = outer[len(outer)-1]
	}
	p.contexts = slices.Clip(outer[:len(outer)-1])
	p.blank()
	body := p.query()
	p.contexts = outer
	delete(p.lambdas, name)
	return body
}

func (p *parser) variable(offset int) *expr.Node {
	name := p.word()
	variable, known := p.variables[name]
	if !known {
		p.failf(offset, "no let before this sets $%s%s", name, check.Suggest(name, maps.Keys(p.variables)))
	}
	return form("$", offset, expr.Varies, func(*event.Event) (event.Value, error) {
		if *variable == nothing {
			return nothing, unsetError(name)
		}
		return *variable, nil
	})
}

type unsetError string

func (name unsetError) Error() string { return "$" + string(name) + " is not set" }
