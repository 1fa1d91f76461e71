package event

import (
	"cmp"
	"math"
	"strings"
)

// CompareNumbers orders two numbers, or strings that spell them, by all of their
// digits. A computed float counts as the shortest decimal that stands for it.
// It reports false if either is something else, or NaN.
func CompareNumbers(a, b Value) (order int, ok bool) {
	if x, ok := a.plainInt(); ok {
		if y, ok := b.plainInt(); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, okX := a.Float()
	y, okY := b.Float()
	switch {
	case !okX || !okY || math.IsNaN(x) || math.IsNaN(y):
		return 0, false
	case x != y: // rounding never reverses an order
		return cmp.Compare(x, y), true
	case math.IsInf(x, 0) && (a.form == asFloat || b.form == asFloat):
		return cmp.Compare(a.form, b.form) * int(math.Copysign(1, x)), true // beyond any digits
	}
	var roomA, roomB [32]byte
	return parseDecimal(a.digits(roomA[:0])).compare(parseDecimal(b.digits(roomB[:0]))), true
}

// digits returns a number's text, which is written into room if it was computed.
func (v Value) digits(room []byte) string {
	if v.form == asDigits {
		return v.text
	}
	return view(v.AppendText(room))
}

// A decimal is sign × 0.digits × 10^exponent.
type decimal struct {
	sign int
	// digits neither starts nor ends with a zero, and may hold a point, which means nothing.
	digits   string
	exponent int64
}

// parseDecimal reads text that isDecimal accepts.
func parseDecimal(text string) decimal {
	text, negative := cutSign(text)
	d := decimal{sign: 1}
	if negative {
		d.sign = -1
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		const far = 1 << 62
		exponent, fits := parseInt(text[at+1:])
		if !fits {
			exponent = far
			if text[at+1] == '-' {
				exponent = -far
			}
		}
		text, d.exponent = text[:at], min(max(exponent, -far), far)
	}
	significant := strings.TrimLeft(text, "0.")
	if significant == "" {
		return decimal{}
	}
	point, first := countDigits(text), len(text)-len(significant)
	if first > point {
		first--
	}
	d.digits, d.exponent = strings.TrimRight(significant, "0."), d.exponent+int64(point-first)
	return d
}

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign || d.exponent != other.exponent {
		return cmp.Or(cmp.Compare(d.sign, other.sign), d.sign*cmp.Compare(d.exponent, other.exponent))
	}
	a, b := d.digits, other.digits
	for ; a != "" && b != ""; a, b = strings.TrimPrefix(a[1:], "."), strings.TrimPrefix(b[1:], ".") {
		if a[0] != b[0] {
			return d.sign * cmp.Compare(a[0], b[0])
		}
	}
	return d.sign * cmp.Compare(len(a), len(b))
}

func (d decimal) int() (int64, bool) {
	const longest = len("9223372036854775807")
	before, after, _ := strings.Cut(d.digits, ".")
	zeros := d.exponent - int64(len(before)+len(after))
	if zeros < 0 || d.exponent > int64(longest) {
		return 0, false
	}
	text := append(make([]byte, 0, longest+2), "+0"...)
	if d.sign < 0 {
		text[0] = '-'
	}
	text = append(append(text, before...), after...)
	for range zeros {
		text = append(text, '0')
	}
	return parseInt(view(text))
}
