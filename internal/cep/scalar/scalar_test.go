package scalar_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/eplparse"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// properties are what the tests' expressions may name. Those of no type are dynamic.
var properties = map[string]struct{ kind, json string }{
	"i": {"int", `7`}, "zero": {"int", `0`}, "none": {"int", `null`}, "big": {"long", `9007199254740993`},
	"f": {"float", `0.1`}, "d": {"double", `21.5`}, "s": {"string", `"Disk 90% full"`}, "wide": {"string", `"é😀z"`},
	"yes": {"bool", `true`}, "unknown": {"bool", `null`},
	"seen": {"date", `"2024-02-29T23:30:15.25+01:00"`},
	"here": {"geometry", `"1.0, 2.50"`}, "zone": {"geometry", `"POLYGON((0 0, 0 5, 5 5, 5 0, 0 0))"`},
	"n": {"", `12`}, "x": {"", `20.0`}, "nine": {"", `"9"`}, "twelve": {"", `"12"`}, "word": {"", `"abc"`},
	"flag": {"", `"true"`}, "id": {"", `9007199254740993`}, "nothing": {"", `null`},
	"ts": {"", `"2024-01-01T00:00:00Z"`}, "doc": {"", `{"a":[1,{"b":"deep"}]}`},
	"area": {"", `"POLYGON((0 0, 0 5, 5 5, 5 0, 0 0))"`},
	"spot": {"", `{"type":"Point","coordinates":[4,3]}`},
}

func resolve(e ast.Expr) (scalar.Expr, bool, error) {
	ref, ok := e.(*ast.Ref)
	if !ok {
		return scalar.Expr{}, false, nil
	}
	property, ok := properties[ref.Path[0].Name]
	if !ok {
		return scalar.Expr{}, false, nil
	}
	t, err := scalar.ParseType(property.kind)
	if err != nil {
		t = scalar.Dynamic
	}
	v, err := event.OfJSON(property.json)
	if err == nil {
		v, err = scalar.Convert(v, t)
	}
	if err != nil {
		return scalar.Expr{}, false, err
	}
	x, err := scalar.Leaf(t, func(*event.Event) (event.Value, error) { return v, nil }).Into(ref.Path[1:])
	return x, true, err
}

func compile(source string) (scalar.Expr, error) {
	tree, err := eplparse.ParseExpr(source)
	if err != nil {
		return scalar.Expr{}, err
	}
	return scalar.Compile(tree, scalar.ResolverFunc(resolve))
}

// outcome is an expression's type and value, or how it fails.
func outcome(source string) string {
	x, err := compile(source)
	if mistake, ok := errors.AsType[*ast.Error](err); ok {
		return fmt.Sprintf("refused at %d: %v", mistake.Offset(), err)
	} else if err != nil {
		return "refused with no position: " + err.Error()
	}
	v, err := x.Eval(new(event.Event))
	if err != nil {
		return "fails: " + err.Error()
	}
	return fmt.Sprintf("%s %s", x.Type, scalar.AppendJSON(nil, x.Type, v))
}

// check takes lines of "expression => outcome".
func check(t *testing.T, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		source, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if got := outcome(source); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestArithmetic(t *testing.T) {
	check(t, `
		-i => int -7
		-(i + 1) => int -8
		-d => double -21.5
		i / 2 => double 3.5
		i / zero => double "Infinity"
		zero / zero => double "NaN"
		-i % 2 => int -1
		d % -2 => double 1.5
		i % zero => fails: a whole number has no remainder when divided by zero
		2147483647 + i => int -2147483642
		big + 1 => long 9007199254740994
		f + f => float 0.2
		f + 1 => double 1.1000000014901161
		i + none => int null
		i & 5 | 8 => int 13
		yes ^ true => bool false
		1 min 30 sec => double 90
		Math.round(-2.5) => long -2
		Math.round(0.49999999999999994) => long 0
		Math.round(f) => int 0
		Math.abs(-i) => int 7
		Math.max(i, d) => double 21.5
		Math.floor(Math.PI * 100) => double 314
		Integer.MAX_VALUE + 1 => int -2147483648
		Math.log10(1000) => double 3
		java.lang.Math.signum(-d) => double -1
		max(d, zero / zero) => double "NaN"
		min('b', 'a', s) => string "Disk 90% full"`)
}

func TestLogicAndComparison(t *testing.T) {
	check(t, `
		unknown and false => bool false
		unknown and true => bool null
		unknown or true => bool true
		false or unknown => bool null
		not unknown => bool null
		zero != 0 and i % zero = 1 => bool false
		i = 7.0 => bool true
		big = 9007199254740992 => bool false
		f = 0.1 => bool false
		f = 0.1f => bool true
		zero / zero >= 0 => bool false
		none = null => bool null
		none is null => bool true
		s > 'Disk' => bool true
		i between 9 and 7 => bool true
		i in (7:9] => bool false
		none not between 1 and 2 => bool false
		i in (1, 7.0) => bool true
		i not in (1, none) => bool null
		case when yes then 1 else 2.5 end => double 1
		case when unknown then 1 end => int null
		case none when 1 then 'one' when null then 'none' else 'other' end => string "none"
		coalesce(none, null, big) => long 9007199254740993`)
}

func TestCasts(t *testing.T) {
	check(t, `
		cast(-d, int) => int -21
		cast(d * 1e300, long) => long 9223372036854775807
		cast(big, int) => int 1
		cast(f, string) => string "0.1"
		cast(1e7, string) => string "1.0E7"
		cast(-1.5e-10, java.lang.String) => string "-1.5E-10"
		cast(0.001, string) => string "0.001"
		cast(' 42 ', int) => int 42
		cast('TRUE', boolean) => bool true
		cast(s, double) => fails: "Disk 90% full" is not a double
		Integer.parseInt(nine) => int 9
		d.intValue() => int 21`)
}

func TestText(t *testing.T) {
	check(t, `
		s || '!' => string "Disk 90% full!"
		s like 'Disk __!% %' escape '!' => bool true
		s like 'D.sk%' => bool false
		i like '7' => bool true
		s regexp 'Disk|full' => bool false
		s.matches('.*[0-9]+%.*') => bool true
		s regexp s || '(' => fails: bad regular expression: missing closing ) in `+"`Disk 90% full(`"+`
		s.substring(5) => string "90% full"
		s.substring(5, 99) => fails: text of length 13 has no part from 5 to 99
		s.replace('full', 'used').toUpperCase() => string "DISK 90% USED"
		s.lastIndexOf('l') => int 12
		s.equalsIgnoreCase('disk 90% FULL') => bool true
		s.replaceAll('([0-9]+)%', '$1x\\$') => string "Disk 90x$ full"
		wide.length() => int 4
		wide.indexOf('z') => int 3
		wide.substring(1, 3) => string "😀"`)
}

func TestDates(t *testing.T) {
	check(t, `
		seen => date "2024-02-29T22:30:15.25Z"
		cast(seen, long) => long 1709245815250
		cast(1000, date) => date "1970-01-01T00:00:01Z"
		cast('2024-01-01T01:00:00.000+0100', date) = ts => bool true
		seen > '2024-02-29T22:30:15Z' => bool true
		seen < 1709245815251 => bool true
		seen.after(ts) => bool true
		seen.between(ts, seen) => bool true
		seen.plus(2 hours) => date "2024-03-01T00:30:15.25Z"
		seen.getTime().minus(250) => long 1709245815000
		ts.minus(1 day).getYear() => int 2023
		seen.getHourOfDay() => int 22
		seen.getMonthOfYear() => int 1
		seen.getDayOfWeek() => int 5
		seen.get('minutes') => int 30
		seen.roundFloor('month') => date "2024-02-01T00:00:00Z"
		seen.roundFloor('week') => date "2024-02-26T00:00:00Z"
		word.getYear() => fails: "abc" is not a date`)
}

func TestGeometry(t *testing.T) {
	check(t, `
		here => geometry "1.0, 2.50"
		here = point(1, 2.5) => bool true
		polygon({point(0, 0), point(0, i), here, point(0, 0)}) => geometry "POLYGON((0 0, 0 7, 1 2.5, 0 0))"
		zone.contains(here) => bool true
		zone.contains(point(0, 1)) => bool false
		zone.covers(point(0, 1)) => bool true
		spot.within(zone) => bool true
		spot.getX() => double 3
		zone.disjoint(geometry('LINESTRING(-1 1, 6 1)')) => bool false
		zone.distance(here) => double 0
		point(0, 0).distance(spot) => double 5
		zone.isWithinDistance(point(8, 9), 5) => bool true
		Math.round(distance_metres(point(60, 0), point(60, 1))) => long 55659
		zone.contains(point(none, 1)) => bool null
		zone.getX() => fails: "POLYGON((0 0, 0 5, 5 5, 5 0, 0 0))" is not a point`)
}

func TestDynamicValues(t *testing.T) {
	check(t, `
		n + 1 => dynamic 13
		twelve * nine => dynamic 108
		n / 8 => double 1.5
		-twelve => dynamic -12
		id + 1 => dynamic 9007199254740994
		id = 9007199254740992 => bool false
		cast(x + 1, string) => string "21.0"
		cast(n + 1, string) => string "13"
		x = 20 => bool true
		x > 19 => bool true
		n = twelve => bool true
		n = '12' => bool true
		nine < twelve => bool true
		twelve in (1, 12) => bool true
		flag and yes => bool true
		word || n => string "abc12"
		word.contains('b') => bool true
		area.contains(spot) => bool true
		area.contains(word) => fails: "abc" is not a geometry: write "lat, lon", or WKT or GeoJSON for points, lines or polygons
		word.contains(word) => bool true
		twelve.plus(1 sec) = n.plus(1000) => bool true
		word is null => bool false
		nothing > 1 => bool null
		coalesce(nothing, 0) => dynamic 0
		doc.a[1].b => dynamic "deep"
		doc.z.y => dynamic null
		word > 1 => fails: "abc" is not a number
		not n => fails: 12 is not a bool`)
}

func TestMistakes(t *testing.T) {
	check(t, `
		1 + s => refused at 4: this is a string, where a number is wanted; join text with ||, or write cast(..., double)
		s || i => refused at 5: this is an int, where a string is wanted; write cast(..., string)
		i = s => refused at 4: an int cannot be compared with a string
		yes and i => refused at 8: this is an int, where a bool is wanted
		yes < true => refused at 0: a bool is neither less nor greater than another
		coalesce(i, s) => refused at 12: this is a string, but an earlier alternative is an int
		cast(i, dobule) => refused at 8: there is no type "dobule"; did you mean "double"?
		cast(yes, date) => refused at 5: a bool cannot be cast to date
		s.Length() => refused at 2: a string has no method Length; did you mean "length"?
		s.substring() => refused at 2: substring takes 1 or 2 arguments, not 0
		coalesc_(i, 1) => refused at 0: the function coalesc_ is not supported; did you mean "coalesce"?
		abs(i) => refused at 0: the function abs is not supported; did you mean "Math.abs"?
		avg(i) => refused at 0: avg cannot be used here
		s regexp 'a)(b' => refused at 9: bad regular expression: unexpected ) in `+"`a)(b`"+`
		seen > 'noon' => refused at 7: "noon" is not a date
		seen.get('eon') => refused at 9: "eon" is not one of msec, sec, min, hour, day, week, month and year
		s.part => refused at 2: a string has no parts to pick from
		polygon({point(0,0), point(0,1), point(1,1), point(1,0)}) => refused at 9: the last point of a polygon must be the same as the first`)
}

var hotExpressions = []string{
	"d > 20 and i != 3",
	"(d * 1.8 + 32) / i",
	"x > 19 and word = 'abc'",
	"n = twelve",
	"s in ('a', 'b', 'c') or s like '%full'",
	"case i when 1 then 'one' else s.substring(0, 4) end",
	"seen.plus(1 hour).getHourOfDay()",
	"zone.contains(here) and distance_metres(zone, here) < 50",
}

func BenchmarkEval(b *testing.B) {
	for _, source := range hotExpressions {
		b.Run(source, func(b *testing.B) {
			x, err := compile(source)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for e := new(event.Event); b.Loop(); {
				_, _ = x.Eval(e)
			}
		})
	}
}

func TestEvaluationDoesNotAllocate(t *testing.T) {
	for _, source := range hotExpressions {
		x, err := compile(source)
		if err != nil {
			t.Fatal(err)
		}
		e := new(event.Event)
		if allocations := testing.AllocsPerRun(200, func() { _, err = x.Eval(e) }); allocations > 0 || err != nil {
			t.Errorf("%s: %v allocations, error %v", source, allocations, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, source := range hotExpressions {
		f.Add(source)
	}
	f.Add("geometry('MULTIPOINT(1 2, 3 4)').covers(polygon({here, spot, here, here}))")
	f.Fuzz(func(t *testing.T, source string) {
		if got := outcome(source); strings.HasPrefix(got, "refused with no position") {
			t.Error(got)
		}
	})
}
