package cqltest

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Type is the type of a column.
type Type int

// The types, numbered as the protocol numbers them.
const (
	BigInt    Type = 0x02
	Blob      Type = 0x03
	Boolean   Type = 0x04
	Double    Type = 0x07
	Float     Type = 0x08
	Int       Type = 0x09
	Timestamp Type = 0x0B
	UUID      Type = 0x0C
	Text      Type = 0x0D
	inet      Type = 0x10
	textSet   Type = 0x22
)

var typeNames = map[Type]string{
	BigInt: "bigint", Blob: "blob", Boolean: "boolean", Double: "double", Float: "float", Int: "int",
	Timestamp: "timestamp", UUID: "uuid", Text: "text", inet: "inet", textSet: "set<text>",
}

// String returns the type's name in CQL.
func (t Type) String() string { return typeNames[t] }

// width is the size of every value of the type, or zero where it varies.
func (t Type) width() int {
	switch t {
	case Boolean:
		return 1
	case Int, Float:
		return 4
	case BigInt, Double, Timestamp:
		return 8
	case UUID:
		return 16
	default:
		return 0
	}
}

// parse encodes a value that is written as text.
func (t Type) parse(s string) ([]byte, error) {
	switch t {
	case Int, BigInt, Timestamp:
		n, err := strconv.ParseInt(s, 10, 8*t.width())
		return bigEndian(n)[8-t.width():], err
	case Double:
		f, err := strconv.ParseFloat(s, 64)
		return binary.BigEndian.AppendUint64(nil, math.Float64bits(f)), err
	case Float:
		f, err := strconv.ParseFloat(s, 32)
		return binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(f))), err
	case Boolean:
		yes, err := strconv.ParseBool(s)
		if yes {
			return []byte{1}, nil
		}
		return []byte{0}, err
	case Blob, UUID:
		return hex.AppendDecode([]byte{}, []byte(strings.ReplaceAll(strings.TrimPrefix(s, "0x"), "-", "")))
	default:
		return []byte(s), nil
	}
}

// encode encodes a Go value. Bytes pass as they are, whatever the type.
func (t Type) encode(v any) ([]byte, error) {
	switch v := v.(type) {
	case nil:
		return nil, nil
	case []byte:
		return v, nil
	case time.Time:
		return bigEndian(v.UnixMilli()), nil
	case string:
		if t == Blob {
			return []byte(v), nil
		}
	}
	return t.parse(fmt.Sprint(v))
}

// appendOrdered appends a key's value so that bytes sort as values do, and so
// that no value is a prefix of another.
func (t Type) appendOrdered(key, value []byte) []byte {
	if len(value) > 0 && t.width() > 1 && t != UUID {
		var invert byte
		if (t == Double || t == Float) && value[0] >= 0x80 {
			invert = 0xFF
		}
		key = append(key, 1, value[0]^(invert|0x80))
		for _, b := range value[1:] {
			key = append(key, b^invert)
		}
		return key
	}
	for _, b := range value {
		if key = append(key, b); b == 0 {
			key = append(key, 0xFF)
		}
	}
	return append(key, 0, 0)
}

func bigEndian(n int64) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(n)) //nolint:gosec // two's complement is the wire's form
}

// signed decodes a big-endian integer of up to eight bytes.
func signed(b []byte) (n int64) {
	if len(b) > 0 && b[0] >= 0x80 {
		n = -1
	}
	for _, digit := range b {
		n = n<<8 | int64(digit)
	}
	return n
}
