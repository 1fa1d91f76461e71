package flow

import (
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// A Context is one statement's share of a running machine.
type Context struct {
	// Clock is set once every statement is compiled.
	Clock *Clock
	// Order is the statement's place among those whose timers are due together.
	Order int
	// Memory holds the text that expressions compute.
	Memory *event.Event
	// Report takes an error that concerns the current event or timer alone.
	Report func(error)
	// HasRoom reports whether the state may grow, and reports an error if not.
	HasRoom func() bool
	// Held counts the bytes of the statement's state, and Total those of all statements.
	Held  int64
	Total *int64
}

// Now returns the milliseconds since 1970.
func (c *Context) Now() int64 { return c.Clock.now }

// Charge counts bytes of state, or gives them back if negative.
func (c *Context) Charge(bytes int) {
	c.Held += int64(bytes)
	*c.Total += int64(bytes)
}

// Eval computes x. If that fails, it reports the error and returns null and false.
func (c *Context) Eval(x scalar.Expr) (event.Value, bool) {
	v, err := x.Eval(c.Memory)
	if err != nil {
		c.Report(err)
		return event.OfNull(), false
	}
	return v, true
}

// Holds reports whether a condition is true. The zero Expr always is.
func (c *Context) Holds(condition scalar.Expr) bool {
	if condition.Node == nil {
		return true
	}
	v, _ := c.Eval(condition)
	return v.Bool()
}

// AppendKey appends the key of the values of xs, in which null equals null.
func (c *Context) AppendKey(dst []byte, xs []scalar.Expr) (key []byte, ok bool) {
	for _, x := range xs {
		v, ok := c.Eval(x)
		if !ok {
			return dst, false
		}
		dst = scalar.AppendKey(dst, x.Type, v)
	}
	return dst, true
}
