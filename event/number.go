package event

import (
	"math"
	"strconv"
)

// Int returns v if it is a whole number that fits 64 bits, or a string that spells one.
func (v Value) Int() (int64, bool) {
	if n, ok := v.plainInt(); ok {
		return n, true
	}
	f, ok := v.Float()
	switch {
	case !ok || f != math.Trunc(f):
		return 0, false
	case v.form == asFloat: // from 2^53 on it may have been rounded
		if math.Abs(f) >= 1<<53 {
			return 0, false
		}
		return int64(f), true
	default: // such as 4.0 or 1e3
		return parseDecimal(v.text).int()
	}
}

// plainInt returns an integer that has neither a point nor an exponent.
func (v Value) plainInt() (int64, bool) {
	if v.form == asDigits && (v.kind == Number || v.kind == String) {
		return parseInt(v.text)
	}
	if v.form != asInt {
		return 0, false
	}
	return int64(v.bits), true //nolint:gosec // see OfInt
}

// Float returns v if it is a number, or a string that spells one in decimal.
func (v Value) Float() (float64, bool) {
	switch {
	case v.form == asFloat:
		return math.Float64frombits(v.bits), true
	case v.form == asInt:
		return float64(int64(v.bits)), true //nolint:gosec // see OfInt
	case v.kind == Number, v.kind == String && isDecimal(v.text):
		f, _ := strconv.ParseFloat(v.text, 64) // out of range gives an infinity
		return f, true
	default:
		return 0, false
	}
}

// parseInt is strconv.ParseInt without the error, which would be allocated.
func parseInt(s string) (int64, bool) {
	digits, negative := cutSign(s)
	if digits == "" || countDigits(digits) != len(digits) {
		return 0, false
	}
	var n int64 // held negative, since that range is the larger
	for i := range len(digits) {
		digit := int64(digits[i] - '0')
		if n < (math.MinInt64+digit)/10 {
			return 0, false
		}
		n = n*10 - digit
	}
	if negative {
		return n, true
	}
	if n == math.MinInt64 {
		return 0, false
	}
	return -n, true
}

// isDecimal accepts numbers as people write them, such as "+5", "007" and ".5",
// but not the hexadecimal, "inf" and "nan" that strconv would.
func isDecimal(s string) bool {
	s, _ = cutSign(s)
	digits := countDigits(s)
	if s = s[digits:]; s != "" && s[0] == '.' {
		fraction := countDigits(s[1:])
		s, digits = s[1+fraction:], digits+fraction
	}
	if digits == 0 || s == "" {
		return digits > 0
	}
	exponent, _ := cutSign(s[1:])
	return s[0]|0x20 == 'e' && exponent != "" && countDigits(exponent) == len(exponent)
}

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func countDigits(s string) (n int) {
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

func finite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// appendFloat uses an exponent only where JavaScript would.
func appendFloat(dst []byte, f float64) []byte {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}
