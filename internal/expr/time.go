package expr

import (
	"fmt"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/timetext"
)

// Instants and durations are numbers of seconds, so that arithmetic works on them.
func timeFuncs() []*Func {
	now := Fixed("now", 0, 0, event.Number, func(e *event.Event, _ Args) (event.Value, error) { return OfTime(Present(e)), nil })
	age := instantFunc("age", func(e *event.Event, t time.Time) event.Value {
		now := Present(e)
		return seconds(now.Unix()-t.Unix(), int64(now.Nanosecond()-t.Nanosecond()))
	})
	now.Effects, age.Effects = Varies, Varies
	part := func(name string, of func(time.Time) int) *Func {
		return calendarFunc(name, 1, event.Number, func(_ *event.Event, t time.Time, _ Args) event.Value { return event.OfInt(int64(of(t))) })
	}
	return []*Func{
		now, age,
		instantFunc("time", func(_ *event.Event, t time.Time) event.Value { return OfTime(t) }),
		{Name: "duration", MinArgs: 1, MaxArgs: 1, Result: event.Number, Build: buildDuration},
		part("year", time.Time.Year),
		part("month", func(t time.Time) int { return int(t.Month()) }),
		part("day", time.Time.Day),
		part("hour", time.Time.Hour),
		part("minute", time.Time.Minute),
		part("weekday", func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }),
		formatTime(),
		calendarFunc("iso_time", 1, event.String, func(e *event.Event, t time.Time, _ Args) event.Value {
			return event.OfString(e.Compose(func(dst []byte) []byte { return t.AppendFormat(dst, time.RFC3339Nano) }))
		}),
	}
}

// OfTime returns t as seconds since 1970.
func OfTime(t time.Time) event.Value { return seconds(t.Unix(), int64(t.Nanosecond())) }

func seconds(whole, nanos int64) event.Value {
	if nanos == 0 {
		return event.OfInt(whole)
	}
	return event.OfFloat(float64(whole) + float64(nanos)/1e9)
}

// Present returns the time that expressions take for now.
func Present(e *event.Event) time.Time {
	if e.Received.IsZero() {
		return time.Now()
	}
	return e.Received
}

// instantOf also reads a bare date, as its midnight in UTC.
func instantOf(v event.Value) (time.Time, bool) {
	if t, ok := v.Time(); ok || v.Kind() != event.String {
		return t, ok
	}
	return timetext.Date(v.Text())
}

func checkInstant(arg *Node) error {
	if _, ok := instantOf(arg.Value); arg.IsConstant() && !ok {
		return Errorf(arg.Offset, "%s is not a time; write one such as '2030-01-31T09:00:00Z' or '2030-01-31'", arg.Value)
	}
	return nil
}

func instantFunc(name string, f func(*event.Event, time.Time) event.Value) *Func {
	return &Func{Name: name, MinArgs: 1, MaxArgs: 1, Result: event.Number, Build: func(call *Node) (Evaluator, error) {
		return apply(call.Args[0], func(e *event.Event, v event.Value) event.Value {
			if t, ok := instantOf(v); ok {
				return f(e, t)
			}
			return event.OfNull()
		}), checkInstant(call.Args[0])
	}}
}

// calendarFunc takes an instant first and, after its required arguments, a time zone.
func calendarFunc(name string, required int, result event.Kind, f func(*event.Event, time.Time, Args) event.Value) *Func {
	return &Func{Name: name, MinArgs: required, MaxArgs: required + 1, Result: result, Build: func(call *Node) (_ Evaluator, err error) {
		zoneOf := func(string) (*time.Location, error) { return time.UTC, nil }
		if len(call.Args) > required {
			if zoneOf, err = Prepare(call, required, timetext.Zone); err != nil {
				return nil, err
			}
		}
		return applyAll(call.Args, func(e *event.Event, args Args) (event.Value, error) {
			t, ok := instantOf(args[0])
			if !ok {
				return event.OfNull(), nil
			}
			zone, err := zoneOf(args[required].Text())
			if err != nil {
				return event.Value{}, err
			}
			return f(e, t.In(zone), args), nil
		}), checkInstant(call.Args[0])
	}}
}

func buildDuration(call *Node) (Evaluator, error) {
	parse, err := Prepare(call, 0, parseDuration)
	return applyAll(call.Args, func(_ *event.Event, args Args) (event.Value, error) {
		if args[0].IsNull() {
			return event.OfNull(), nil
		}
		return parse(args[0].Text())
	}), err
}

func parseDuration(text string) (event.Value, error) {
	d, ok := timetext.Duration(text)
	if !ok {
		return event.Value{}, fmt.Errorf("%.60q is not a duration; write one such as '90s', '1h30m' or '7d'", text)
	}
	return finite(d.Seconds()), nil
}
