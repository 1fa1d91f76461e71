package scalar

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/expr"
)

// dateMethods serve dates, and longs that count milliseconds. The calendar is
// UTC's, so that every machine gives the same rows.
func dateMethods() library {
	all := library{
		"getTime":    onDate(Long, func(t time.Time) event.Value { return event.OfInt(t.UnixMilli()) }),
		"toMillisec": onDate(Long, func(t time.Time) event.Value { return event.OfInt(t.UnixMilli()) }),
		"toDate":     casting(Date),
		"format":     onDates(1, func(args []Expr) (Expr, error) { return Cast(args[0], String) }),
		"before":     onDates(2, func(args []Expr) (Expr, error) { return ordering(ast.Less, args[0], args[1]) }),
		"after":      onDates(2, func(args []Expr) (Expr, error) { return ordering(ast.Greater, args[0], args[1]) }),
		"between":    onDates(3, func(args []Expr) (Expr, error) { return between(new(ast.Between), args) }),
		"plus":       shifting(1),
		"minus":      shifting(-1),
		"get":        byUnit(false, func(u unit, t time.Time) int64 { return int64(u.get(t)) }),
		"roundFloor": byUnit(true, func(u unit, t time.Time) int64 { return u.floor(t).UnixMilli() }),
	}
	for name, get := range map[string]func(time.Time) int{
		"getYear": time.Time.Year, "getMonthOfYear": month, "getWeekyear": week,
		"getDayOfYear": time.Time.YearDay, "getDayOfMonth": time.Time.Day,
		"getDayOfWeek": func(t time.Time) int { return int(t.Weekday()) + 1 },
		"getHourOfDay": time.Time.Hour, "getMinuteOfHour": time.Time.Minute,
		"getSecondOfMinute": time.Time.Second, "getMillisOfSecond": millisecond,
		// These are java.util.Date's own.
		"getHours": time.Time.Hour, "getMinutes": time.Time.Minute, "getSeconds": time.Time.Second,
		"getMonth": month, "getDate": time.Time.Day,
		"getDay": func(t time.Time) int { return int(t.Weekday()) },
	} {
		all[name] = onDate(Int, func(t time.Time) event.Value { return event.OfInt(int64(get(t))) })
	}
	return all
}

// month counts from 0, as Java does.
func month(t time.Time) int { return int(t.Month()) - 1 }

func millisecond(t time.Time) int { return t.Nanosecond() / 1e6 }

func week(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

// onDates casts every argument to a date.
func onDates(count int, build func([]Expr) (Expr, error)) function {
	return function{count, count, func(args []Expr) (_ Expr, err error) {
		for i, arg := range args {
			if args[i], err = Cast(arg, Date); err != nil {
				return Expr{}, err
			}
		}
		return build(args)
	}}
}

func onDate(result Type, f func(time.Time) event.Value) function {
	return onDates(1, fixed(result, []Type{Date}, func(_ *event.Event, args expr.Args) (event.Value, error) {
		return f(timeOf(args[0])), nil
	}).build)
}

// onInstant casts the receiver to a date, unless it is a long, which a method that moves it keeps.
func onInstant(build func(t Type, args []Expr) (Expr, error)) function {
	return function{2, 2, func(args []Expr) (_ Expr, err error) {
		if args[0].Type != Long {
			if args[0], err = Cast(args[0], Date); err != nil {
				return Expr{}, err
			}
		}
		return build(args[0].Type, args)
	}}
}

func shifting(sign float64) function {
	return onInstant(func(t Type, args []Expr) (Expr, error) {
		return fixed(t, []Type{t, Double}, func(_ *event.Event, args expr.Args) (event.Value, error) {
			return event.OfInt(IntOf(args[0]) + truncate(math.Round(sign*FloatOf(args[1])), Long)), nil
		}).build(args)
	})
}

// A unit is a field of the calendar.
type unit struct {
	names []string
	get   func(time.Time) int
	floor func(time.Time) time.Time
}

func parseUnit(name event.Value) (unit, error) {
	every := func(d time.Duration) func(time.Time) time.Time {
		return func(t time.Time) time.Time { return t.Truncate(d) }
	}
	const day = 24 * time.Hour
	for _, u := range []unit{
		{[]string{"msec", "millisecond"}, millisecond, every(time.Millisecond)},
		{[]string{"sec", "second"}, time.Time.Second, every(time.Second)},
		{[]string{"min", "minute"}, time.Time.Minute, every(time.Minute)},
		{[]string{"hour"}, time.Time.Hour, every(time.Hour)},
		{[]string{"day"}, time.Time.Day, every(day)},
		{[]string{"week"}, week, every(7 * day)}, // the zero time is a Monday
		{[]string{"month"}, month, func(t time.Time) time.Time { return t.Truncate(day).AddDate(0, 0, 1-t.Day()) }},
		{[]string{"year"}, time.Time.Year, func(t time.Time) time.Time { return t.Truncate(day).AddDate(0, 0, 1-t.YearDay()) }},
	} {
		if slices.Contains(u.names, strings.TrimSuffix(strings.ToLower(name.Text()), "s")) {
			return u, nil
		}
	}
	return unit{}, fmt.Errorf("%s is not one of msec, sec, min, hour, day, week, month and year", excerpt(name))
}

// byUnit returns a method that takes the name of a unit, and gives an instant or an int.
func byUnit(instant bool, f func(unit, time.Time) int64) function {
	return onInstant(func(t Type, args []Expr) (Expr, error) {
		result := Int
		if instant {
			result = t
		}
		named, err := prepare(args[1], parseUnit)
		if err != nil {
			return Expr{}, err
		}
		return fixed(result, []Type{t, String}, func(_ *event.Event, args expr.Args) (event.Value, error) {
			u, err := named(args[1])
			if err != nil {
				return event.Value{}, err
			}
			return event.OfInt(f(u, timeOf(args[0]))), nil
		}).build(args)
	})
}
