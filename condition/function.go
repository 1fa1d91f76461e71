package condition

import (
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
)

// Functions maps names to a host's own functions. One hides a built-in of the same name.
type Functions = dsl.Functions

// A Function is made by [Unary], [Binary], [Variadic] or [OfEvent].
//
// It is called concurrently, and only when the outcome may depend on it. If an
// argument is null or cannot be read as its type, the result is null and there
// is no call; take an [event.Value] to see everything. A panic becomes an error.
type Function = dsl.Function

// Type is what a [Function] can take and return: string, bool, int, int64,
// float64, [time.Time] or [event.Value].
type Type = dsl.Type

// Unary adapts a function of one argument.
func Unary[A, R Type](f func(A) (R, error)) Function { return dsl.Unary(f) }

// Binary adapts a function of two arguments.
func Binary[A, B, R Type](f func(A, B) (R, error)) Function { return dsl.Binary(f) }

// Variadic adapts a function of any number of arguments. It must not keep the slice.
func Variadic[A, R Type](f func(...A) (R, error)) Function { return dsl.Variadic(f) }

// OfEvent adapts a function that is called with no arguments and sees the whole
// event, headers included. It must not keep the event.
func OfEvent[R Type](f func(*event.Event) (R, error)) Function { return dsl.OfEvent(f) }
