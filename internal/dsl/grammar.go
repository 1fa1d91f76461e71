package dsl

import (
	"context"
	"strconv"
	"sync"
	"text/scanner"

	"github.com/PaesslerAG/gval"

	"github.com/tocsin/tocsin/internal/expr"
)

// gval groups operands by the precedence of the operators between them. It reads
// the tokens with each infix operator in its one spelling and every other token
// as its index, which is how a node learns its position. What gval takes for
// values are phrases, so none of its own conversions ever touches an event.

const (
	disjunction uint8 = iota + 1
	conjunction
	comparison
	fallback
	additive
	multiplicative
)

var precedences = map[string]uint8{
	"or": disjunction, "and": conjunction,
	"==": comparison, "!=": comparison, "is": comparison, "is_not": comparison,
	"<": comparison, "<=": comparison, ">": comparison, ">=": comparison,
	"in": comparison, "not_in": comparison,
	"contains": comparison, "not_contains": comparison,
	"matches": comparison, "not_matches": comparison,
	"??": fallback,
	"+":  additive, "-": additive,
	"*": multiplicative, "/": multiplicative, "%": multiplicative,
}

// precedenceOf returns 0 for anything but an infix operator.
func precedenceOf(spelling string) uint8 { return precedences[spelling] }

type grammar struct {
	whole gval.Language
	// negated is what NOT applies to: it stops at AND and OR.
	negated gval.Language
}

var sharedGrammar = sync.OnceValue(func() *grammar {
	return &grammar{whole: languageFrom(disjunction), negated: languageFrom(comparison)}
})

type parserKey struct{}

func languageFrom(loosest uint8) gval.Language {
	parts := []gval.Language{gval.PrefixExtension(scanner.Int, func(ctx context.Context, _ *gval.Parser) (gval.Evaluable, error) {
		p, _ := ctx.Value(parserKey{}).(*parser)
		operand, err := p.operand(ctx)
		return operand.evaluable(), err
	})}
	for spelling, precedence := range precedences {
		if precedence >= loosest {
			parts = append(parts, gval.InfixEvalOperator(spelling, combine), gval.Precedence(spelling, precedence))
		}
	}
	return gval.NewLanguage(parts...)
}

func combine(a, b gval.Evaluable) (gval.Evaluable, error) {
	left, right := phraseOf(a), phraseOf(b)
	joined, err := left.parser.infix(left, right)
	return joined.evaluable(), err
}

// A phrase is a run of tokens and the tree that they spell.
type phrase struct {
	parser      *parser
	node        *expr.Node
	first, last int
	// operator and right are set if the phrase is a bare infix operation.
	operator string
	right    *phrase
}

func (ph *phrase) evaluable() gval.Evaluable {
	return func(context.Context, any) (any, error) { return ph, nil }
}

func phraseOf(e gval.Evaluable) *phrase {
	v, _ := e(context.Background(), nil) // see evaluable
	ph, _ := v.(*phrase)
	return ph
}

// parseAll has gval parse the tokens, up to the first that cannot continue an expression.
func (p *parser) parseAll() (*phrase, error) {
	text := make([]byte, 0, 128)
	for i, t := range p.tokens {
		if t.kind == infix {
			text = append(text, t.spelling...)
		} else {
			text = strconv.AppendInt(text, int64(i), 10)
		}
		text = append(text, ' ')
	}
	_, err := gvalStart().NewEvaluableWithContext(context.WithValue(context.Background(), parserKey{}, p), string(text))
	return p.result, err
}

var gvalStart = sync.OnceValue(func() gval.Language {
	return gval.Init(func(ctx context.Context, g *gval.Parser) (_ gval.Evaluable, err error) {
		p, _ := ctx.Value(parserKey{}).(*parser)
		p.gval = g
		p.result, err = p.nested(ctx, p.grammar.whole)
		g.Scan() // or gval would word its own complaint about what follows
		return nil, err
	})
})

// nested parses an expression in the given language.
func (p *parser) nested(ctx context.Context, language gval.Language) (*phrase, error) {
	e, err := p.gval.ParseSublanguage(ctx, language)
	if err != nil {
		return nil, err
	}
	return phraseOf(e), nil
}

// scanned returns the token that gval has just handed over.
func (p *parser) scanned() token {
	p.at, _ = strconv.Atoi(p.gval.TokenText()) // parseAll wrote it
	return p.tokens[p.at]
}

func (p *parser) peek() token { return p.tokens[p.at+1] }

// accept takes the next token if it is the given symbol.
func (p *parser) accept(spelling string) bool {
	if t := p.peek(); t.kind != symbol || t.spelling != spelling {
		return false
	}
	p.take()
	return true
}

func (p *parser) take() token {
	p.gval.Scan()
	return p.scanned()
}
