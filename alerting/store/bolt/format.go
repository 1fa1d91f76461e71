package bolt

import (
	"encoding/binary"

	"go.etcd.io/bbolt"
)

// The layout of the file, which docs/stores.md describes and testdata pins.
const (
	formatVersion = 1
	versionKey    = "version"

	metaBucket     = "tocsin"   // the version; its sequence counts openings
	sizesBucket    = "sizes"    // table name: records, bytes
	tablePrefix    = "table "   // a bucket for each table; ID: data
	valuesBucket   = "values"   // value key: expiry, data
	expiriesBucket = "expiries" // expiry, value key: nothing
	keysBucket     = "keys"     // expiry, sequence: keys, end to end

	numberSize = 8
)

// bucket returns the named bucket, or nil. Most entries are added at the end and
// leave from the front, so that room left in a page would never be used.
func bucket(tx *bbolt.Tx, name string) *bbolt.Bucket {
	b := tx.Bucket([]byte(name))
	if b != nil {
		b.FillPercent = 1
	}
	return b
}

// numbers encodes integers so that those that are not negative sort.
func numbers(values ...int64) []byte {
	b := make([]byte, 0, numberSize*len(values))
	for _, v := range values {
		b = binary.BigEndian.AppendUint64(b, uint64(v)) //nolint:gosec // number undoes it
	}
	return b
}

// number returns the integer that b starts with.
func number(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) } //nolint:gosec // undoes numbers
