package expr

import (
	"strings"

	"github.com/tocsin/tocsin/event"
)

func logicFuncs() []*Func {
	return []*Func{
		junction("and", false).as(And),
		junction("or", true).as(Or),
		test("not", func(v event.Value) bool { return !Truthy(v) }).as(Not),
		test("bool", Truthy),
		test("exists", func(v event.Value) bool { return v.Kind() != event.Missing }).as(Exists),
		Unary("type", event.String, func(_ *event.Event, v event.Value) event.Value { return event.OfString(v.Kind().String()) }),
		{Name: "if", MinArgs: 3, MaxArgs: 3, Build: buildIf},
		{Name: "coalesce", MinArgs: 1, MaxArgs: Many, Build: buildCoalesce},
	}
}

// Truthy reports whether v counts as true. Null, false, zero, text that spells
// false or zero, and anything empty do not.
func Truthy(v event.Value) bool {
	if b, ok := BoolOf(v); ok {
		return b
	}
	if order, ok := event.CompareNumbers(v, event.OfInt(0)); ok {
		return order != 0
	}
	return v.Len() > 0 || v.Kind() == event.String && v.Text() != ""
}

// BoolOf returns a boolean, or text that spells one in any letter case.
func BoolOf(v event.Value) (b, ok bool) {
	if v.Kind() != event.String {
		return v.Bool(), v.Kind() == event.Bool
	}
	text := v.Text()
	b = len(text) == len("true") && strings.EqualFold(text, "true")
	return b, b || len(text) == len("false") && strings.EqualFold(text, "false")
}

func test(name string, f func(event.Value) bool) *Func {
	return Unary(name, event.Bool, func(_ *event.Event, v event.Value) event.Value { return event.OfBool(f(v)) })
}

// junction stops at the first operand that is decisive. Such an operand outweighs
// another's failure, so that the order of clauses never changes the outcome.
func junction(name string, decisive bool) *Func {
	return &Func{Name: name, MinArgs: 1, MaxArgs: Many, Result: event.Bool, Build: func(call *Node) (Evaluator, error) {
		operands := call.Args
		return func(e *event.Event) (_ event.Value, failure error) {
			for _, operand := range operands {
				v, err := operand.Eval(e)
				if err == nil && Truthy(v) == decisive {
					return event.OfBool(decisive), nil
				}
				if failure == nil {
					failure = err
				}
			}
			return event.OfBool(!decisive), failure
		}, nil
	}}
}

func buildIf(call *Node) (Evaluator, error) {
	when, then, otherwise := call.Args[0].Eval, call.Args[1].Eval, call.Args[2].Eval
	return func(e *event.Event) (event.Value, error) {
		switch v, err := when(e); {
		case err != nil:
			return v, err
		case Truthy(v):
			return then(e)
		default:
			return otherwise(e)
		}
	}, nil
}

func buildCoalesce(call *Node) (Evaluator, error) {
	choices := call.Args
	return func(e *event.Event) (v event.Value, err error) {
		for _, choice := range choices {
			if v, err = choice.Eval(e); err != nil || !v.IsNull() {
				break
			}
		}
		return v, err
	}, nil
}
