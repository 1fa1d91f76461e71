package column

import (
	"encoding/base64"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/utils"

	"github.com/tocsin/tocsin/event"
)

// A kind is a way of writing values.
type kind uint8

const (
	kindBinary kind = iota
	kindText
	kindInteger
	kindBit
	kindFloat
	kindDouble
	kindDecimal
	kindDate      // with or without a time of day
	kindTimestamp // as the log has it
	kindTime
	kindEnum
	kindSet
	kindJSON
	kindGeometry
	kindInetText
	kindUUID // as the log has it; a query gives text
	kindInet // likewise
)

// A value is what the log and a query have in common.
type value struct {
	form mysql.FieldValueType
	bits uint64
	text string
}

func signed(n int64) value    { return value{form: mysql.FieldValueTypeSigned, bits: uint64(n)} } //nolint:gosec // only the bits are kept
func unsigned(n uint64) value { return value{form: mysql.FieldValueTypeUnsigned, bits: n} }
func float(f float64) value   { return value{form: mysql.FieldValueTypeFloat, bits: math.Float64bits(f)} }
func text(s string) value     { return value{form: mysql.FieldValueTypeString, text: s} }

func logged(v any) value {
	switch v := v.(type) {
	case string:
		return text(v)
	case []byte:
		return text(utils.ByteSliceToString(v))
	case int:
		return signed(int64(v))
	case int8:
		return signed(int64(v))
	case int16:
		return signed(int64(v))
	case int32:
		return signed(int64(v))
	case int64:
		return signed(v)
	case uint8:
		return unsigned(uint64(v))
	case uint16:
		return unsigned(uint64(v))
	case uint32:
		return unsigned(uint64(v))
	case uint64:
		return unsigned(v)
	case float32:
		return float(float64(v))
	case float64:
		return float(v)
	}
	return value{form: mysql.FieldValueTypeNull}
}

func selected(v *mysql.FieldValue) value {
	if v.Type == mysql.FieldValueTypeString {
		return text(utils.ByteSliceToString(v.AsString()))
	}
	return value{form: v.Type, bits: v.AsUint64()}
}

func (c *column) append(dst []byte, v value) []byte {
	if v.form == mysql.FieldValueTypeNull {
		return append(dst, "null"...)
	}
	switch c.kind {
	case kindText:
		return event.AppendQuoted(dst, c.decode(v.text))
	case kindInteger:
		if v.form == mysql.FieldValueTypeSigned {
			return strconv.AppendInt(dst, int64(v.bits), 10) //nolint:gosec // undoes signed
		}
		return strconv.AppendUint(dst, v.bits, 10)
	case kindBit:
		for i := range len(v.text) {
			v.bits = v.bits<<8 | uint64(v.text[i])
		}
		return strconv.AppendUint(dst, v.bits, 10)
	case kindFloat:
		return appendFloat(dst, math.Float64frombits(v.bits), 32)
	case kindDouble:
		return appendFloat(dst, math.Float64frombits(v.bits), 64)
	case kindDecimal:
		return appendDecimal(dst, v.text)
	case kindDate:
		return appendDate(dst, v.text)
	case kindTimestamp:
		if fraction, ok := strings.CutPrefix(trimFraction(v.text), "0000-00-00 00:00:00."); ok { // how the library writes the first second
			v.text = "1970-01-01 00:00:00." + fraction
		}
		return appendDate(dst, v.text)
	case kindTime:
		return event.AppendQuoted(dst, trimFraction(v.text))
	case kindEnum:
		if v.bits > 0 && v.bits <= uint64(len(c.labels)) {
			return event.AppendQuoted(dst, c.labels[v.bits-1])
		}
		return event.AppendQuoted(dst, c.decode(v.text))
	case kindSet:
		return c.appendSet(dst, v)
	case kindJSON:
		return appendJSON(dst, c.decode(v.text))
	case kindGeometry:
		if out, ok := appendGeometry(dst, v.text); ok {
			return out
		}
	case kindInetText: // the server's spelling is its own
		address, _ := netip.ParseAddr(v.text)
		return append(address.WithZone("").AppendTo(append(dst, '"')), '"')
	case kindUUID:
		return appendUUID(dst, c.padded(v.text))
	case kindInet:
		address, _ := netip.AddrFromSlice(c.padded(v.text))
		return append(address.AppendTo(append(dst, '"')), '"')
	case kindBinary:
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), c.padded(v.text)), '"')
}

// decode returns raw as UTF-8, which is valid until the column's next value.
func (c *column) decode(raw string) string {
	if c.charset == nil {
		return raw
	}
	c.buffer = c.charset(c.buffer[:0], raw)
	return utils.ByteSliceToString(c.buffer)
}

func (c *column) padded(raw string) []byte {
	if len(raw) >= c.width {
		return utils.StringToByteSlice(raw)
	}
	c.buffer = append(c.buffer[:0], raw...)
	for len(c.buffer) < c.width {
		c.buffer = append(c.buffer, 0)
	}
	return c.buffer
}

// appendSet writes the names in a mask from the log, or in a list from a query.
func (c *column) appendSet(dst []byte, v value) []byte {
	dst = append(dst, '[')
	for i, label := range c.labels {
		if v.bits>>i&1 == 1 && label != "" {
			dst = append(event.AppendQuoted(dst, label), ',')
		}
	}
	for label := range strings.SplitSeq(c.decode(v.text), ",") {
		if label != "" {
			dst = append(event.AppendQuoted(dst, label), ',')
		}
	}
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, ']')
}

func appendFloat(dst []byte, f float64, size int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(dst, "null"...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, size)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, size)
}

// appendDecimal drops the zeros of ZEROFILL.
func appendDecimal(dst []byte, s string) []byte {
	for len(s) > 1 && s[0] == '0' && s[1] != '.' {
		s = s[1:]
	}
	return append(dst, s...)
}

func appendDate(dst []byte, s string) []byte {
	s = trimFraction(s)
	day, clock, timed := strings.Cut(s, " ")
	switch {
	case day == "0000-00-00":
		return append(dst, "null"...)
	case !timed || !exists(day):
		return event.AppendQuoted(dst, s)
	}
	dst = append(append(dst, '"'), day...)
	dst = append(append(dst, 'T'), clock...)
	return append(dst, 'Z', '"')
}

// exists is false for a month or day zero, and for 31 February, which a server can be set to allow.
func exists(day string) bool {
	if day[strings.LastIndexByte(day, '-')+1:] <= "28" { // which spares most dates the parsing
		return !strings.Contains(day, "-00")
	}
	_, err := time.Parse(time.DateOnly, day)
	return err == nil
}

func trimFraction(s string) string {
	if strings.IndexByte(s, '.') < 0 {
		return s
	}
	return strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
}

func appendUUID(dst, id []byte) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	for i, b := range id {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			dst = append(dst, '-')
		}
		dst = append(dst, digits[b>>4], digits[b&0xf])
	}
	return append(dst, '"')
}
