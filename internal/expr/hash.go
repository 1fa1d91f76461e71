package expr

import (
	"math"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/event"
)

// Hash returns a number that [Equal] values share.
func Hash(e *event.Event, v event.Value) uint64 {
	const prime = 0x100000001b3
	if b, ok := BoolOf(v); ok {
		v = event.OfBool(b)
	}
	f, isNumber := v.Float()
	switch {
	case isNumber && math.Abs(f) >= 1<<53:
		// Long identifiers share a float with their neighbours, so add the digits.
		hash, weight := math.Float64bits(f), uint64(1)
		digits := strings.TrimLeft(e.Text(v), "+-0.")
		for i := range len(digits) {
			c := digits[i]
			if c == 'e' || c == 'E' {
				break
			}
			if c != '.' {
				hash, weight = hash+uint64(c-'0')*weight, weight*prime
			}
		}
		return hash
	case isNumber && f == 0: // of either sign
		return 0
	case isNumber:
		return math.Float64bits(f)
	case v.Kind() >= event.Array:
		var hash uint64
		if v.Kind() == event.Array {
			for _, element := range e.Children(v) {
				hash = hash*prime + Hash(e, element)
			}
		}
		return hash + uint64(v.Kind())
	default:
		return xxhash.Sum64String(v.Text())
	}
}
