package scalar

import (
	"math"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
)

// javaName returns e as the name of a Java class or constant, such as "Math.PI".
// It is empty unless e is a reference.
func javaName(e ast.Expr) string {
	var steps []string
	if ref, ok := e.(*ast.Ref); ok {
		for _, step := range ref.Path {
			steps = append(steps, step.Name)
		}
	}
	return strings.TrimPrefix(strings.Join(steps, "."), "java.lang.")
}

// IsClass reports whether an operand of e is the Java class whose method e calls, or a
// class's constant, and so no property. [Compile] does not offer it to the resolver.
func IsClass(operand, e ast.Expr) bool {
	name := javaName(operand)
	_, constant := javaConstants[name]
	call, _ := e.(*ast.Call)
	return constant || call != nil && call.Receiver == operand && staticMethods(name) != nil
}

// staticMethods returns nil for a class that is not supported.
func staticMethods(class string) library {
	boxed := func(t Type, parse string) library {
		return library{parse: casting(t), "valueOf": casting(t), "toString": casting(String)}
	}
	switch class {
	case "Math":
		return mathFunctions()
	case "String":
		return library{"valueOf": casting(String)}
	case "Integer":
		return boxed(Int, "parseInt")
	case "Long":
		return boxed(Long, "parseLong")
	case "Float":
		return boxed(Float, "parseFloat")
	case "Double":
		all := boxed(Double, "parseDouble")
		all["isNaN"] = testNaN()
		return all
	default:
		return nil
	}
}

func javaConstant(name string) (Expr, bool) {
	c, ok := javaConstants[name]
	return Constant(c.Type, c.Value), ok
}

var javaConstants = map[string]struct {
	Type
	event.Value
}{
	"Math.PI":                  {Double, event.OfFloat(math.Pi)},
	"Math.E":                   {Double, event.OfFloat(math.E)},
	"Integer.MIN_VALUE":        {Int, event.OfInt(math.MinInt32)},
	"Integer.MAX_VALUE":        {Int, event.OfInt(math.MaxInt32)},
	"Long.MIN_VALUE":           {Long, event.OfInt(math.MinInt64)},
	"Long.MAX_VALUE":           {Long, event.OfInt(math.MaxInt64)},
	"Double.MIN_VALUE":         {Double, event.OfFloat(math.SmallestNonzeroFloat64)},
	"Double.MAX_VALUE":         {Double, event.OfFloat(math.MaxFloat64)},
	"Double.NaN":               {Double, event.OfFloat(math.NaN())},
	"Double.NEGATIVE_INFINITY": {Double, event.OfFloat(math.Inf(-1))},
	"Double.POSITIVE_INFINITY": {Double, event.OfFloat(math.Inf(1))},
}
