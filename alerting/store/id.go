package store

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"time"
)

// An ID names a record. It is a time in nanoseconds and a number that tells
// writers apart, both big-endian, so that IDs sort by age. The zero ID precedes
// every record.
type ID [16]byte

// ParseID reads what [ID.String] writes.
func ParseID(text string) (ID, error) {
	b, err := hex.DecodeString(text)
	if err != nil || len(b) != len(ID{}) {
		return ID{}, fmt.Errorf("%q is not an ID: want 32 hexadecimal digits", text)
	}
	return ID(b), nil
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Compare orders IDs as a table does.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// Time returns when the ID was made.
func (id ID) Time() time.Time {
	return time.Unix(0, int64(binary.BigEndian.Uint64(id[:]))) //nolint:gosec // it was made of an int64
}
