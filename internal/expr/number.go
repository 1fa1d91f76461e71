package expr

import (
	"math"
	"strings"

	"github.com/tocsin/tocsin/event"
)

func numberFuncs() []*Func {
	return []*Func{
		Binary("+", event.Number, Add),
		Binary("-", event.Number, subtract),
		Binary("*", event.Number, Product.builtin()),
		Binary("/", event.Number, Quotient.builtin()),
		Binary("%", event.Number, modulo),
		Unary("number", event.Number, func(_ *event.Event, v event.Value) event.Value { return NumberOf(v) }),
		Unary("abs", event.Number, func(e *event.Event, v event.Value) event.Value {
			if f, _ := v.Float(); f < 0 {
				return subtract(e, event.OfInt(0), v)
			}
			return NumberOf(v)
		}),
		rounding("int", math.Trunc),
		rounding("floor", math.Floor),
		rounding("ceil", math.Ceil),
		Fixed("round", 1, 2, event.Number, round),
		reduction("sum", event.OfInt(0), Add),
		reduction("min", event.OfNull(), extreme(-1)),
		reduction("max", event.OfNull(), extreme(1)),
	}
}

// NumberOf returns the number that v is or spells, with all of its digits, or null.
func NumberOf(v event.Value) event.Value {
	if v.Kind() == event.Number {
		return v
	}
	if n, ok := v.Int(); ok {
		return event.OfInt(n)
	}
	if _, ok := v.Float(); !ok {
		return event.OfNull()
	}
	number, err := event.OfJSON(v.Text())
	if err != nil {
		number, _ = event.OfJSON(respell(v.Text()))
	}
	return number
}

// respell writes a decimal such as "+05." or ".5" as JSON requires.
func respell(decimal string) string {
	unsigned := strings.TrimLeft(decimal, "+-")
	sign := strings.TrimPrefix(decimal[:len(decimal)-len(unsigned)], "+")
	digits := strings.Replace(strings.ToLower(strings.TrimLeft(unsigned, "0")), ".e", "e", 1)
	if digits == "" || digits[0] == '.' || digits[0] == 'e' {
		digits = "0" + digits
	}
	return sign + strings.TrimSuffix(digits, ".")
}

func finite(f float64) event.Value {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return event.OfNull()
	case f == 0: // never "-0"
		return event.OfInt(0)
	default:
		return event.OfFloat(f)
	}
}

func rounding(name string, to func(float64) float64) *Func {
	return Unary(name, event.Number, func(_ *event.Event, v event.Value) event.Value { return roundWith(v, 1, to) })
}

func roundWith(v event.Value, scale float64, to func(float64) float64) event.Value {
	f, ok := v.Float()
	if !ok || scale >= 1 && math.Abs(f*scale) >= 1<<53 { // a float has nothing left to round
		return NumberOf(v)
	}
	return finite(to(f*scale) / scale)
}

func round(_ *event.Event, args Args) (event.Value, error) {
	places, ok := args[1].Int()
	if !ok && args[1].Kind() != event.Missing {
		return event.OfNull(), nil
	}
	return roundWith(args[0], math.Pow(10, float64(places)), math.Round), nil
}

func extreme(direction int) func(*event.Event, event.Value, event.Value) event.Value {
	return func(_ *event.Event, best, v event.Value) event.Value {
		if order, ok := event.CompareNumbers(v, best); !ok || order == direction {
			return v
		}
		return best
	}
}

type reducer = func(e *event.Event, result, next event.Value) event.Value

// reduction combines the numbers among its arguments and their elements.
func reduction(name string, initial event.Value, combine reducer) *Func {
	step := func(e *event.Event, result, v event.Value) event.Value {
		if v = NumberOf(v); v.IsNull() {
			return result
		}
		return combine(e, result, v)
	}
	return &Func{Name: name, MinArgs: 1, MaxArgs: Many, Result: event.Number, Build: func(call *Node) (Evaluator, error) {
		return fold(call.Args, initial, step), nil
	}}
}

func fold(args []*Node, initial event.Value, step reducer) Evaluator {
	return func(e *event.Event) (event.Value, error) {
		result := initial
		for _, arg := range args {
			v, err := arg.Eval(e)
			if err != nil {
				return v, err
			}
			result = foldChildren(e, step(e, result, v), v, step)
		}
		return result, nil
	}
}

func foldChildren(e *event.Event, result, v event.Value, step reducer) event.Value {
	for _, element := range e.Children(v) {
		result = step(e, result, element)
	}
	return result
}
