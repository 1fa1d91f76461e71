package scalar_test

import (
	"bytes"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

func ofJSON(text string) event.Value {
	v, err := event.OfJSON(text)
	if err != nil {
		panic(err)
	}
	return v
}

func TestConvert(t *testing.T) {
	for _, test := range []struct {
		json string
		to   scalar.Type
		want string
	}{
		{`"21.5"`, scalar.Double, `21.5`},
		{`"-Infinity"`, scalar.Double, `"-Infinity"`},
		{`4.0`, scalar.Int, `4`},
		{`4.5`, scalar.Int, `4.5 is not an int`},
		{`2147483648`, scalar.Int, `2147483648 is not an int`},
		{`"False"`, scalar.Bool, `false`},
		{`1.50`, scalar.String, `"1.50"`},
		{`[1]`, scalar.String, `[1] is not a string`},
		{`""`, scalar.Long, `"" is not a long`},
		{`1700000000`, scalar.Date, `"2023-11-14T22:13:20Z"`},
		{`"2024-01-01T00:00:00"`, scalar.Date, `"2024-01-01T00:00:00" is not a date`},
		{`"POLYGON((0 0, 1 1, 0 0))"`, scalar.Geometry, `"POLYGON((0 0, 1 1, 0 0))" is not a geometry: a polygon needs at least four points, the last the same as the first`},
	} {
		v, err := scalar.Convert(ofJSON(test.json), test.to)
		got := string(scalar.AppendJSON(nil, test.to, v))
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%s as %s: got %s, want %s", test.json, test.to, got, test.want)
		}
	}
}

func dynamicValues() *rapid.Generator[event.Value] {
	spellings := []string{
		`null`, `true`, `"true"`, `5`, `5.0`, `"5"`, `"05"`, `5e0`, `-0.0`, `0`, `2.5`, `"10"`, `"9a"`, `""`, `[5]`,
		`9007199254740993`, `9007199254740992`, `18446744073709551615`, `18446744073709551614`, `0.10`, `1e18`,
	}
	return rapid.OneOf(
		rapid.Map(rapid.SampledFrom(spellings), ofJSON),
		rapid.Map(rapid.SampledFrom([]float64{5, 2.5, 0.1, math.NaN(), math.Inf(1)}), event.OfFloat),
		rapid.Map(rapid.Int64Range(0, 10), event.OfInt))
}

func TestDynamicValuesHaveOneOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.SliceOfN(dynamicValues(), 3, 3).Draw(t, "values")
		order := func(i, j int) int { return scalar.Compare(scalar.Dynamic, v[i], v[j]) }
		if order(0, 1) != -order(1, 0) || order(0, 1) <= 0 && order(1, 2) <= 0 && order(0, 2) > 0 {
			t.Fatalf("%v are not ordered: %d, %d, %d", v, order(0, 1), order(1, 2), order(0, 2))
		}
	})
}

func TestADetachedValueIsTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := dynamicValues().Draw(t, "value")
		kept := scalar.Detach(v)
		if kept.Text() != v.Text() || scalar.TypeOf(kept) != scalar.TypeOf(v) ||
			!bytes.Equal(scalar.AppendKey(nil, scalar.Dynamic, kept), scalar.AppendKey(nil, scalar.Dynamic, v)) {
			t.Fatalf("%v became %v", v, kept)
		}
	})
}
