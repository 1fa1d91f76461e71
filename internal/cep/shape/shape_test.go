package shape_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/cep/shape"
)

func parse(t rapid.TB, text string) shape.Shape {
	t.Helper()
	s, err := shape.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func TestRelations(t *testing.T) {
	const (
		square  = "POLYGON((0 0, 0 9, 9 9, 9 0, 0 0))"
		frame   = "POLYGON((0 0, 0 9, 9 9, 9 0, 0 0), (3 3, 3 6, 6 6, 6 3, 3 3))"
		notched = "POLYGON((0 0, 0 9, 9 9, 9 6, 3 6, 3 3, 9 3, 9 0, 0 0))"
		line    = "LINESTRING(0 0, 3 1, 6 0)"
	)
	for _, test := range []struct{ a, b, want string }{
		{square, "1, 1", "contains"},
		{square, "9, 4", "covers"},
		{square, square, "contains"},
		{square, frame, "contains"},
		{square, "LINESTRING(0 0, 0 9, 9 9)", "covers"},
		{square, "LINESTRING(-1 4, 10 4)", "intersects"},
		{square, "multipoint (0 0,\r\n  1  1)", "contains"},
		{frame, "4, 4", "disjoint"},
		{frame, "3, 4", "covers"},
		{frame, square, "intersects"},
		{frame, "POLYGON((3 3, 3 6, 6 6, 6 3, 3 3))", "intersects"},
		{frame, "POLYGON((4 4, 4 5, 5 5, 4 4))", "disjoint"},
		{notched, "LINESTRING(8 1, 8 8)", "intersects"},
		{notched, "LINESTRING(9 0, 9 9)", "intersects"},
		{notched, "LINESTRING(3 1, 3 8)", "contains"},
		{line, "0, 0", "covers"},
		{line, "3, 1", "contains"},
		{line, "LINESTRING(0.3 0.1, 3 1)", "contains"},
		{"1, 2", `{"type": "Point", "coordinates": [2, 1, 30]}`, "contains"},
		{"1, 1", square, "intersects"},
		{`{"type":"MultiPolygon","coordinates":[[[[0,0],[9,0],[9,1],[0,0]]]]}`, "0.5, 8", "contains"},
	} {
		a, b := parse(t, test.a), parse(t, test.b)
		got := map[[3]bool]string{{}: "disjoint", {true}: "intersects", {true, true}: "covers", {true, true, true}: "contains"}[[3]bool{
			shape.Intersects(a, b), shape.Covers(a, b), shape.Contains(a, b),
		}]
		if got != test.want {
			t.Errorf("%s and %s: got %q, want %q", test.a, test.b, got, test.want)
		}
	}
}

func TestRectanglesRelateAsTheirSidesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var low, high [2][2]int
		var shapes [2]shape.Shape
		for i := range shapes {
			for axis := range 2 {
				low[i][axis] = rapid.IntRange(0, 5).Draw(t, "low")
				high[i][axis] = low[i][axis] + rapid.IntRange(1, 5).Draw(t, "side")
			}
			shapes[i] = parse(t, fmt.Sprintf("POLYGON((%[1]d %[2]d, %[1]d %[4]d, %[3]d %[4]d, %[3]d %[2]d, %[1]d %[2]d))",
				low[i][0], low[i][1], high[i][0], high[i][1]))
		}
		contains, distance := true, 0.0
		for axis := range 2 {
			contains = contains && low[0][axis] <= low[1][axis] && high[1][axis] <= high[0][axis]
			distance = math.Hypot(distance, float64(max(0, low[0][axis]-high[1][axis], low[1][axis]-high[0][axis])))
		}
		if got := shape.Contains(shapes[0], shapes[1]); got != contains {
			t.Errorf("contains is %v", got)
		}
		if got := shape.Distance(shapes[0], shapes[1]); math.Abs(got-distance) > 1e-9 {
			t.Errorf("the distance is %v, want %v", got, distance)
		}
	})
}

func TestMetres(t *testing.T) {
	const degree = 6378137 * math.Pi / 180
	for _, test := range []struct {
		a, b string
		want float64
	}{
		{"10, 20", "11, 20", degree},
		{"0, 179.5", "0, -179.5", degree},
		{"LINESTRING(0 170, 0 179.5)", "0, -179.5", degree},
		{"LINESTRING(59 0, 61 0)", "60, 0.01", degree / 200},
	} {
		if got := shape.Metres(parse(t, test.a), parse(t, test.b)); math.Abs(got-test.want) > 0.01 {
			t.Errorf("%s to %s: got %v, want %v", test.a, test.b, got, test.want)
		}
	}
}

func TestWhatIsNoShape(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "write",
		"1, 2, 3":                            "write",
		"1e999, 2":                           "write",
		"GEOMETRYCOLLECTION(POINT(1 2))":     "write",
		`{"type":"Point"}`:                   "write",
		`{"type":"Point","coordinates":[1]}`: "write",
		"POLYGON EMPTY":                      "at least four",
		"POLYGON((0 0, 0 1, 1 1, 1 0))":      "same as the first",
		"LINESTRING(1 1)":                    "at least two",
		"POINT(NaN 1)":                       "not all numbers",
		"LINESTRING(" + strings.Repeat("1 1,", shape.MaxPoints) + "2 2)": "over the limit",
	} {
		if _, err := shape.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want an error with %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("MULTIPOLYGON(((0 0, 0 1, 1 1, 0 0)), ((5 5, 5 6, 6 6, 5 5)))")
	f.Add("MULTILINESTRING((0 0, 1 1), (1 1, 2 0))")
	f.Add(`{"type":"MultiPoint","coordinates":[[0,0],[1,1]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := shape.Parse(text); err == nil && shape.Contains(s, s) && !shape.Covers(s, s) {
			t.Error("it contains itself without covering itself")
		}
	})
}
