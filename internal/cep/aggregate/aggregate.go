// Package aggregate computes aggregates incrementally, as values enter and leave.
// A result depends only on the values that are in, never on those that have been.
package aggregate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// Leaving says how values leave, which decides how much a [State] must keep.
type Leaving uint8

// The ways to leave.
const (
	Never Leaving = iota
	OldestFirst
	AnyOrder
)

// A State is one aggregate of one group. An id tells a row from the others.
// Removing a value that was never added gives a wrong result, and no worse.
type State interface {
	flow.Stateful
	Add(id uint64, v event.Value)
	Remove(id uint64, v event.Value)
	Value() event.Value
	// Size estimates the bytes that it takes.
	Size() int
}

// A Func is an aggregate function of a given argument.
type Func struct {
	// Arg is the argument, as the type that states want it in.
	Arg    scalar.Expr
	Result scalar.Type
	// TakesNull is set if states are to be given nulls, which most are not.
	TakesNull bool
	New       func() State
}

// Is reports whether a name, in lower case, is that of an aggregate function.
func Is(name string) bool {
	switch name {
	case "count", "sum", "avg", "stddev", "median", "min", "max", "fmin", "fmax", "first", "last",
		"countever", "minever", "maxever", "firstever", "lastever":
		return true
	}
	return false
}

// Compile returns the function of that name, over all values or the distinct ones.
func Compile(name string, arg scalar.Expr, distinct bool, leaving Leaving) (Func, error) {
	if distinct && leaving != Never {
		leaving = AnyOrder
	}
	f, err := compile(name, arg, leaving)
	if err != nil || !distinct {
		return f, err
	}
	if f.TakesNull {
		return f, fmt.Errorf("%s does not take distinct", name)
	}
	inner, t := f.New, f.Arg.Type
	f.New = func() State { return &distinctOf{State: inner(), t: t, counts: map[string]int64{}} }
	return f, nil
}

func compile(name string, arg scalar.Expr, leaving Leaving) (f Func, err error) {
	switch name {
	case "sum":
		if arg.Type == scalar.Dynamic {
			arg, err = scalar.Numeric(arg)
			return Func{Arg: arg, Result: scalar.Dynamic, New: func() State { return new(dynamicSum) }}, err
		}
		fallthrough
	case "avg", "stddev", "median":
		if arg, err = arg.Number(); err != nil {
			return f, err
		}
	case "countever", "minever", "maxever", "firstever", "lastever":
		f, err = compile(name[:len(name)-len("ever")], arg, Never)
		inner := f.New
		f.New = func() State { return ever{inner()} }
		return f, err
	}
	t := arg.Type
	f = Func{Arg: arg, Result: scalar.Double}
	switch name {
	case "count":
		f.Result, f.New = scalar.Long, func() State { return new(count) }
	case "sum":
		f.Result, f.New = t, func() State { return &floatSum{single: t == scalar.Float} }
		if t.IsInteger() {
			f.New = func() State { return &intSum{narrow: t == scalar.Int} }
		}
	case "avg":
		f.New = func() State { return new(mean) }
	case "stddev":
		f.New = func() State { return new(deviation) }
	case "median":
		f.New = func() State { return &median{sorted{t: t}} }
	case "min", "fmin":
		f.Result, f.New = t, func() State { return newExtreme(t, false, leaving) }
	case "max", "fmax":
		f.Result, f.New = t, func() State { return newExtreme(t, true, leaving) }
	case "first", "last":
		f.Result, f.TakesNull, f.New = t, true, func() State { return newEnd(name == "last", leaving) }
	default:
		return f, fmt.Errorf("%s is not an aggregate function", name)
	}
	return f, nil
}

// ever is an aggregate that nothing leaves.
type ever struct{ State }

func (ever) Remove(uint64, event.Value) {}

// distinctOf passes on each value once, however many times it is in.
type distinctOf struct {
	State
	t      scalar.Type
	counts map[string]int64
	bytes  int
}

const mapEntryBytes = 48

func (s *distinctOf) Add(id uint64, v event.Value) {
	var room [64]byte
	key := scalar.AppendKey(room[:0], s.t, v)
	if s.counts[string(key)]++; s.counts[string(key)] == 1 {
		s.bytes += mapEntryBytes + len(key)
		s.State.Add(id, v)
	}
}

func (s *distinctOf) Remove(id uint64, v event.Value) {
	var room [64]byte
	key := scalar.AppendKey(room[:0], s.t, v)
	switch n := s.counts[string(key)]; {
	case n > 1:
		s.counts[string(key)] = n - 1
	case n == 1:
		delete(s.counts, string(key))
		s.bytes -= mapEntryBytes + len(key)
		s.State.Remove(id, v)
	}
}

func (s *distinctOf) Size() int { return s.State.Size() + s.bytes }

func (s *distinctOf) Save(e *flow.Encoder) {
	s.State.Save(e)
	e.Len(len(s.counts))
	for _, key := range slices.Sorted(maps.Keys(s.counts)) {
		e.Text(key)
		e.Int(s.counts[key])
	}
}

func (s *distinctOf) Load(d *flow.Decoder) {
	s.State.Load(d)
	for range d.Len() {
		key := d.Text()
		s.counts[key] = d.Int()
		s.bytes += mapEntryBytes + len(key)
	}
}

func sizeOf(v event.Value) int { return flow.Row{v}.Size() }
