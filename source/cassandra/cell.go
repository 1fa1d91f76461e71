package cassandra

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/tocsin/tocsin/event"
)

// A cell is a value as the node sent it, so that a key of any type goes back
// unchanged, and a bad value spoils only its own row.
type cell struct {
	name string
	info gocql.TypeInfo
	data []byte // nil for null
}

// UnmarshalCQL implements [gocql.Unmarshaler].
func (c *cell) UnmarshalCQL(info gocql.TypeInfo, data []byte) error {
	c.info, c.data = info, bytes.Clone(data)
	return nil
}

// MarshalCQL implements [gocql.Marshaler].
func (c *cell) MarshalCQL(gocql.TypeInfo) ([]byte, error) { return c.data, nil }

// isText counts blobs as text, since that is how Thrift clients stored it.
func (c *cell) isText() bool {
	t := c.info.Type()
	return t == gocql.TypeVarchar || t == gocql.TypeText || t == gocql.TypeAscii || t == gocql.TypeBlob
}

var (
	errNotText    = errors.New("is not UTF-8 text")
	errNotJSON    = errors.New("has no form in JSON")
	errNoSuchType = errors.New("has an unknown type")
)

// value returns c as its own CQL type suggests.
func (c *cell) value() (event.Value, error) {
	switch {
	case c.data == nil:
		return event.OfNull(), nil
	case c.isText() && !utf8.Valid(c.data):
		return event.Value{}, errNotText
	case c.isText():
		return event.OfString(string(c.data)), nil
	case len(c.data) == 0: // any type may be empty, which the driver takes for zero
		return event.OfNull(), nil
	case c.isVastDecimal():
		return event.Value{}, errNotJSON
	}
	return c.decode()
}

// decode survives what the driver panics on: bytes that do not fit the type, and a map
// whose keys Go cannot compare.
func (c *cell) decode() (v event.Value, err error) {
	defer func() {
		if recover() != nil {
			err = errNotJSON
		}
	}()
	decoded := reflect.New(reflect.TypeOf(c.info.Zero())).Interface()
	if gocql.Unmarshal(c.info, c.data, decoded) != nil {
		return event.Value{}, errNotJSON
	}
	text, err := json.Marshal(decoded)
	if err != nil {
		return event.Value{}, errNotJSON
	}
	if c.info.Type() == gocql.TypeDecimal {
		text = bytes.Trim(text, `"`)
	}
	return event.OfJSON(string(text))
}

// maxScale bounds the zeros that a decimal is written with. Its scale may be 2³¹.
const maxScale = 1000

func (c *cell) isVastDecimal() bool {
	if c.info.Type() != gocql.TypeDecimal {
		return false
	}
	var scale int32
	_, err := binary.Decode(c.data, binary.BigEndian, &scale)
	return err != nil || scale < -maxScale || scale > maxScale
}

// text returns c for a person to read, or its bytes if it is unreadable.
func (c *cell) text() string {
	if v, err := c.value(); err == nil {
		return v.Text()
	}
	return string(c.data)
}

// appendAs appends text as the JSON of a field's type. Its error completes a sentence about the column.
func appendAs(dst []byte, fieldType, text string) ([]byte, error) {
	word, bits := strings.TrimSpace(text), 64
	if fieldType == "int" || fieldType == "float" {
		bits = 32
	}
	switch fieldType {
	case "string":
		return event.AppendQuoted(dst, text), nil
	case "int", "long":
		if n, err := strconv.ParseInt(word, 10, bits); err == nil {
			return strconv.AppendInt(dst, n, 10), nil
		}
	case "float", "double":
		if f, err := strconv.ParseFloat(word, 64); err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) && (bits == 64 || !math.IsInf(float64(float32(f)), 0)) {
			return event.OfFloat(f).AppendJSON(dst), nil
		}
	case "bool":
		if word = strings.ToLower(word); word == "true" || word == "false" {
			return append(dst, word...), nil
		}
	default:
		return dst, errNoSuchType
	}
	return dst, errors.New("is not a valid " + fieldType)
}
