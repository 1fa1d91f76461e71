package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// precision holds any sum of doubles, or of their squares, with no rounding.
const precision = 4400

func exact(x float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(x) }

func total(values []float64) *big.Float {
	sum := exact(0)
	for _, x := range values {
		sum.Add(sum, exact(x))
	}
	return sum
}

// naive computes an aggregate from nothing but the values that are in.
func naive(name string, values []float64) (result float64, ok bool) {
	n := len(values)
	if name == "count" || n == 0 {
		return float64(n), name == "count"
	}
	sum, _ := total(values).Float64()
	switch name {
	case "sum":
		return sum, true
	case "avg":
		return sum / float64(n), true
	case "min":
		return slices.Min(values), true
	case "max":
		return slices.Max(values), true
	case "first":
		return values[0], true
	case "last":
		return values[n-1], true
	case "median":
		sorted := slices.Sorted(slices.Values(values))
		return (sorted[(n-1)/2] + sorted[n/2]) / 2, true
	}
	mean, spread := exact(0).Quo(total(values), exact(float64(n))), exact(0)
	for _, x := range values {
		off := exact(0).Sub(exact(x), mean)
		spread.Add(spread, off.Mul(off, off))
	}
	variance, _ := spread.Float64()
	return math.Sqrt(variance / float64(n-1)), n > 1
}

var names = []string{"count", "sum", "avg", "stddev", "median", "min", "max", "first", "last"}

func newFunc(t rapid.TB, name string, of scalar.Type, distinct bool, leaving Leaving) Func {
	f, err := Compile(name, scalar.Leaf(of, nil), distinct, leaving)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func check(t rapid.TB, name string, state State, values []float64) {
	t.Helper()
	want, some := naive(name, values)
	got, tolerance := state.Value(), 0.0
	if name == "stddev" {
		tolerance = want * 1e-15
	}
	if got.IsNull() == some || some && !(math.Abs(scalar.FloatOf(got)-want) <= tolerance) {
		t.Fatalf("%s of %d values is %v, want %v (or null: %t)", name, len(values), got, want, !some)
	}
}

func TestEachAggregateEqualsARecomputation(t *testing.T) {
	number := rapid.Custom(func(t *rapid.T) float64 {
		return float64(rapid.IntRange(-9, 9).Draw(t, "digit")) * rapid.SampledFrom([]float64{1, 0.1, 1e-30, 1e17, 1e100}).Draw(t, "scale")
	})
	for _, name := range names {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			leaving := rapid.SampledFrom([]Leaving{Never, OldestFirst, AnyOrder}).Draw(t, "leaving")
			distinct := name != "first" && name != "last" && rapid.Bool().Draw(t, "distinct")
			f := newFunc(t, name, scalar.Double, distinct, leaving)
			state, serial := f.New(), uint64(0)
			var values []float64
			var ids []uint64
			t.Repeat(map[string]func(*rapid.T){
				"add": func(t *rapid.T) {
					serial++
					values, ids = append(values, number.Draw(t, "value")), append(ids, serial)
					state.Add(serial, event.OfFloat(values[len(values)-1]))
				},
				"remove": func(t *rapid.T) {
					at := 0
					if leaving == Never || len(values) == 0 {
						t.Skip()
					} else if leaving == AnyOrder {
						at = rapid.IntRange(0, len(values)-1).Draw(t, "at")
					}
					state.Remove(ids[at], event.OfFloat(values[at]))
					values, ids = slices.Delete(values, at, at+1), slices.Delete(ids, at, at+1)
				},
				"restore": func(t *rapid.T) {
					var e flow.Encoder
					state.Save(&e)
					d, size := flow.Decoder{Data: e.Data}, state.Size()
					state = f.New()
					if state.Load(&d); d.Err != nil || len(d.Data) > 0 || state.Size() != size {
						t.Fatalf("loading left %d bytes, error %v, and size %d, want %d", len(d.Data), d.Err, state.Size(), size)
					}
				},
				"": func(t *rapid.T) {
					in := values
					if distinct {
						in = slices.Compact(slices.Sorted(slices.Values(values)))
					}
					check(t, name, state, in)
				},
			})
		}))
	}
}

func TestNoDriftAfterMillionsOfValues(t *testing.T) {
	const count, width = 2_000_000, 100
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			state, random := newFunc(t, name, scalar.Double, false, OldestFirst).New(), rand.New(rand.NewPCG(5, 5))
			var window []float64
			for i := range uint64(count) {
				x := 1e6 + random.Float64()
				if i%1000 == 0 { // a spike, which a running sum never recovers from
					x *= 1e15
				}
				window = append(window, x)
				if state.Add(i, event.OfFloat(x)); len(window) > width {
					state.Remove(i-width, event.OfFloat(window[0]))
					window = window[1:]
				}
				if i%99_991 == 0 {
					check(t, name, state, window)
				}
			}
			check(t, name, state, window)
			if size := state.Size(); size > 200*width {
				t.Errorf("the state has grown to %d bytes", size)
			}
		})
	}
}

func TestASumRecoversFromWhatIsNotFinite(t *testing.T) {
	for _, c := range []struct{ a, b, sum float64 }{
		{math.Inf(1), 1, math.Inf(1)},
		{math.Inf(-1), math.Inf(1), math.NaN()},
		{math.NaN(), 1, math.NaN()},
		{math.MaxFloat64, math.MaxFloat64, math.Inf(1)},
	} {
		state := newFunc(t, "sum", scalar.Double, false, AnyOrder).New()
		for _, x := range []float64{0.25, c.a, c.b} {
			state.Add(0, event.OfFloat(x))
		}
		if got := state.Value(); scalar.Compare(scalar.Double, got, event.OfFloat(c.sum)) != 0 {
			t.Errorf("with %v and %v the sum is %v, want %v", c.a, c.b, scalar.FloatOf(got), c.sum)
		}
		state.Remove(0, event.OfFloat(c.a))
		state.Remove(0, event.OfFloat(c.b))
		check(t, "sum", state, []float64{0.25})
	}
}

func TestASumOfIntsWrapsAndUnwraps(t *testing.T) {
	state := newFunc(t, "sum", scalar.Int, false, OldestFirst).New()
	state.Add(1, event.OfInt(math.MaxInt32))
	state.Add(2, event.OfInt(1))
	check(t, "sum", state, []float64{math.MinInt32})
	state.Remove(1, event.OfInt(math.MaxInt32))
	check(t, "sum", state, []float64{1})
}
