package mysql

import (
	proto "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// unsignedColumns reinterprets integers that were decoded as signed. The library can
// do that itself, but builds a map for every row, which takes a quarter of its time.
type unsignedColumns []unsignedColumn

type unsignedColumn struct {
	index int
	mask  uint64
}

func findUnsigned(e *replication.TableMapEvent) unsignedColumns {
	bits := map[byte]int{
		proto.MYSQL_TYPE_TINY: 8, proto.MYSQL_TYPE_SHORT: 16, proto.MYSQL_TYPE_INT24: 24,
		proto.MYSQL_TYPE_LONG: 32, proto.MYSQL_TYPE_LONGLONG: 64,
	}
	var columns unsignedColumns
	for i, unsigned := range e.UnsignedMap() {
		if n, integer := bits[e.ColumnType[i]]; unsigned && integer {
			columns = append(columns, unsignedColumn{i, 1<<n - 1})
		}
	}
	return columns
}

func (columns unsignedColumns) mend(row []any) {
	for _, c := range columns {
		var n int64
		switch v := row[c.index].(type) {
		case int8:
			n = int64(v)
		case int16:
			n = int64(v)
		case int32:
			n = int64(v)
		case int64:
			n = v
		}
		if n < 0 {
			row[c.index] = uint64(n) & c.mask
		}
	}
}
