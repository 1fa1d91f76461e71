package aggregate

import (
	"math"
	"math/big"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// An expansion is a sum with no rounding: floats that do not overlap, smallest
// first (Shewchuk, 1997). Ordinary data needs two or three, and none over forty.
type expansion []float64

func (p *expansion) add(x float64) {
	parts, kept := *p, 0
	for _, y := range parts {
		sum := x + y
		virtual := sum - x
		if lost := (x - (sum - virtual)) + (y - virtual); lost != 0 {
			parts[kept] = lost
			kept++
		}
		x = sum
	}
	if *p = parts[:kept]; x != 0 {
		*p = append(*p, x)
	}
}

// round returns the float nearest to the sum.
func (p expansion) round() float64 {
	var sum float64
	for i, part := range slices.Backward(p) {
		next := sum + part
		lost := part - (next - sum)
		if sum = next; lost == 0 {
			continue
		}
		// What looks like a tie is broken by the parts below it.
		if i > 0 && (lost < 0) == (p[i-1] < 0) && (sum+2*lost)-sum == 2*lost {
			sum += 2 * lost
		}
		break
	}
	return sum
}

// whole returns a sum of whole numbers, if it fits.
func (p expansion) whole() (sum int64, fits bool) {
	near := p.round()
	if math.Abs(near) < 0x1p53 {
		return int64(near), true
	}
	var total big.Int
	for _, part := range p {
		n, _ := big.NewFloat(part).Int(nil)
		total.Add(&total, n)
	}
	return total.Int64(), total.IsInt64()
}

func (p expansion) save(e *flow.Encoder) {
	e.Len(len(p))
	for _, part := range p {
		e.Value(event.OfFloat(part))
	}
}

func (p *expansion) load(d *flow.Decoder) {
	for range d.Len() {
		*p = append(*p, scalar.FloatOf(d.Value()))
	}
}

// An exactSum takes any float, and forgets it wholly when it is taken out again.
// Infinities and NaN are counted, and what could overflow is summed at a smaller scale.
type exactSum struct {
	ordinary           expansion
	room               [3]float64 // for ordinary, which usually fits
	huge               expansion
	above, below, nans int64
}

const (
	hugeFrom  = 0x1p950
	hugeScale = 0x1p100
)

// add adds x once, or takes it out if sign is -1.
func (s *exactSum) add(x float64, sign int64) {
	switch {
	case math.Abs(x) < hugeFrom:
		if s.ordinary == nil {
			s.ordinary = s.room[:0]
		}
		s.ordinary.add(x * float64(sign))
	case math.IsNaN(x):
		s.nans += sign
	case math.IsInf(x, 1):
		s.above += sign
	case math.IsInf(x, -1):
		s.below += sign
	default:
		s.huge.add(x / hugeScale * float64(sign))
	}
}

// addInt is add for a number that a float may be too short for.
func (s *exactSum) addInt(n, sign int64) {
	low := n % (1 << 32)
	if s.add(float64(low), sign); n != low {
		s.add(float64(n-low), sign)
	}
}

// addProduct adds a times b, with what rounding takes from it.
func (s *exactSum) addProduct(a, b float64, sign int64) {
	product := float64(a * b) // the conversion keeps it from being fused with an addition
	if s.add(product, sign); math.Abs(product) <= math.MaxFloat64 {
		s.add(math.FMA(a, b, -product), sign)
	}
}

func (s *exactSum) value() float64 {
	switch {
	case s.nans > 0, s.above > 0 && s.below > 0:
		return math.NaN()
	case s.above > 0:
		return math.Inf(1)
	case s.below > 0:
		return math.Inf(-1)
	}
	return s.huge.round()*hugeScale + s.ordinary.round()
}

func (s *exactSum) isOrdinary() bool { return len(s.huge) == 0 && s.above|s.below|s.nans == 0 }

func (s *exactSum) size() int { return 96 + 8*(len(s.ordinary)+len(s.huge)) }

func (s *exactSum) save(e *flow.Encoder) {
	s.ordinary.save(e)
	s.huge.save(e)
	e.Int(s.above)
	e.Int(s.below)
	e.Int(s.nans)
}

func (s *exactSum) load(d *flow.Decoder) {
	s.ordinary.load(d)
	s.huge.load(d)
	s.above, s.below, s.nans = d.Int(), d.Int(), d.Int()
}
