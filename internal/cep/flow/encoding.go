package flow

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"

	"github.com/tocsin/tocsin/event"
)

// ErrCorrupt is the error of a [Decoder] whose data is not what was written.
var ErrCorrupt = errors.New("the saved state is damaged")

// What the first byte of a value says.
const (
	tagNull = iota
	tagFalse
	tagTrue
	tagInt
	tagFloat
	tagString
	tagJSON
)

// An Encoder appends state to Data.
type Encoder struct{ Data []byte }

// Uint writes an unsigned number.
func (e *Encoder) Uint(n uint64) { e.Data = binary.AppendUvarint(e.Data, n) }

// Int writes a signed number.
func (e *Encoder) Int(n int64) { e.Data = binary.AppendVarint(e.Data, n) }

// Len writes how many items follow, each of which takes at least a byte.
func (e *Encoder) Len(n int) { e.Int(int64(n)) }

// Bool writes a boolean.
func (e *Encoder) Bool(b bool) {
	if b {
		e.Data = append(e.Data, tagTrue)
	} else {
		e.Data = append(e.Data, tagFalse)
	}
}

// Text writes a string.
func (e *Encoder) Text(s string) {
	e.Len(len(s))
	e.Data = append(e.Data, s...)
}

// Value writes a value, and how it is held.
func (e *Encoder) Value(v event.Value) {
	if v.Kind() == event.Number {
		if f, _ := v.Float(); v == event.OfFloat(f) {
			e.Data = binary.LittleEndian.AppendUint64(append(e.Data, tagFloat), math.Float64bits(f))
			return
		}
		if n, _ := v.Int(); v == event.OfInt(n) {
			e.Data = binary.AppendVarint(append(e.Data, tagInt), n)
			return
		}
	}
	switch v.Kind() {
	case event.Missing, event.Null:
		e.Data = append(e.Data, tagNull)
	case event.Bool:
		e.Bool(v.Bool())
	case event.String:
		e.Data = append(e.Data, tagString)
		e.Text(v.Text())
	default:
		e.Data = append(e.Data, tagJSON)
		e.Text(v.Text())
	}
}

// Row writes a row, which may be nil.
func (e *Encoder) Row(r Row) {
	if e.Bool(r != nil); r != nil {
		e.Len(len(r))
		for _, v := range r {
			e.Value(v)
		}
	}
}

// A Decoder reads from Data what an [Encoder] wrote. After a mistake it returns
// zeros and keeps Err.
type Decoder struct {
	Data []byte
	Err  error
	// Lend makes text point into Data, which must then never change.
	Lend bool
}

// Fail marks the data as damaged.
func (d *Decoder) Fail() { d.Data, d.Err = nil, ErrCorrupt }

// take returns the next n bytes, or nil if there are too few.
func (d *Decoder) take(n int) []byte {
	if n <= 0 || n > len(d.Data) {
		d.Fail()
		return nil
	}
	taken := d.Data[:n]
	d.Data = d.Data[n:]
	return taken
}

// Uint reads an unsigned number.
func (d *Decoder) Uint() uint64 {
	n, size := binary.Uvarint(d.Data)
	d.take(size)
	return n
}

// Int reads a signed number.
func (d *Decoder) Int() int64 {
	n, size := binary.Varint(d.Data)
	d.take(size)
	return n
}

// Len reads how many items follow, which is never more than the bytes that do.
func (d *Decoder) Len() int {
	n := d.Int()
	if n < 0 || n > int64(len(d.Data)) {
		d.Fail()
		return 0
	}
	return int(n)
}

// Bool reads a boolean.
func (d *Decoder) Bool() bool { return d.Uint() == tagTrue }

// Text reads a string.
func (d *Decoder) Text() string {
	n := d.Len()
	switch {
	case n == 0:
		return ""
	case d.Lend:
		return unsafe.String(&d.take(n)[0], n) //nolint:gosec // see Lend
	default:
		return string(d.take(n))
	}
}

// Value reads a value.
func (d *Decoder) Value() event.Value {
	switch tag := d.Uint(); tag {
	case tagNull:
		return event.OfNull()
	case tagFalse, tagTrue:
		return event.OfBool(tag == tagTrue)
	case tagInt:
		return event.OfInt(d.Int())
	case tagFloat:
		if bits := d.take(8); bits != nil {
			return event.OfFloat(math.Float64frombits(binary.LittleEndian.Uint64(bits)))
		}
	case tagString:
		return event.OfString(d.Text())
	case tagJSON:
		if v, err := event.OfJSON(d.Text()); err == nil {
			return v
		}
	}
	d.Fail()
	return event.OfNull()
}

// Row reads a row.
func (d *Decoder) Row() Row {
	if !d.Bool() {
		return nil
	}
	r := make(Row, d.Len())
	for i := range r {
		r[i] = d.Value()
	}
	return r
}
