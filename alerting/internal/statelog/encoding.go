package statelog

import "encoding/binary"

func appendClock(b []byte, nanos int64) []byte {
	return binary.BigEndian.AppendUint64(b, uint64(nanos)) //nolint:gosec // reader.clock undoes it
}

func appendBytes[T string | []byte](b []byte, data T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(data))), data...)
}

// A reader gives zeros once it has run short.
type reader struct {
	rest  []byte
	short bool
}

func (r *reader) take(n uint64) (b []byte) {
	if n > uint64(len(r.rest)) {
		r.rest, r.short = nil, true
		return nil
	}
	b, r.rest = r.rest[:n:n], r.rest[n:]
	return b
}

func (r *reader) fixed() uint64 {
	if b := r.take(8); b != nil {
		return binary.BigEndian.Uint64(b)
	}
	return 0
}

func (r *reader) clock() int64 { return int64(r.fixed()) } //nolint:gosec // see appendClock

func (r *reader) bytes() []byte {
	length, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.rest, r.short = nil, true
		return nil
	}
	r.rest = r.rest[n:]
	return r.take(length)
}
