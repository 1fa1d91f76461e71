package column

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

const binaryCollation = 63

// A Fault says why none of the rows under a table map can be read, and how to mend that for later ones.
type Fault string

func (f Fault) Error() string { return string(f) }

const errNoMetadata Fault = "the rows were logged without column names; run SET GLOBAL binlog_row_metadata = 'FULL'"

// Configure has the log's values decoded as [Table.AppendRow] expects them.
func Configure(cfg *replication.BinlogSyncerConfig) {
	cfg.ParseTime, cfg.UseDecimal = false, false
	cfg.TimestampStringLocation = time.UTC
	cfg.RenderJSONAsMySQLText = true
}

// FromLog prepares for the rows that follow a table map. It asks the server what the log leaves
// out: character sets, and which of MariaDB's columns are JSON, UUID or INET, which takes SELECT.
func FromLog(q Querier, e *replication.TableMapEvent, compressed []int) (*Table, error) {
	t, err := fromLog(q, e)
	if err != nil {
		return nil, fmt.Errorf("table %s.%s: %w", e.Schema, e.Table, err)
	}
	t.compressed = compressed
	return t, nil
}

func fromLog(q Querier, e *replication.TableMapEvent) (*Table, error) {
	names := e.ColumnNameString()
	if len(names) != len(e.ColumnType) {
		return nil, errNoMetadata
	}
	declared, err := declarationOf(q, string(e.Schema), string(e.Table))
	if err != nil {
		return nil, err
	}
	collations, labelCollations := collationsOf(e), e.EnumSetCollationMap()
	enums, sets := e.EnumStrValueMap(), e.SetStrValueMap()
	t, known, charsetNames := &Table{}, charsets{}, map[uint64]string{0: "", binaryCollation: ""}
	for i, name := range names {
		collation := max(collations[i], labelCollations[i]) // it is in one at most
		c := loggedColumn(e, i, collation, declared.kinds[name])
		switch wireType := e.ColumnType[i]; {
		case declared.oldFractions[name] && slices.Contains([]byte{mysql.MYSQL_TYPE_TIME, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP}, wireType):
			return nil, Fault(fmt.Sprintf("column %s has fractions in the format of MariaDB 5.3; run ALTER TABLE %s FORCE", name, Quote(string(e.Schema), string(e.Table))))
		case wireType == mysql.MYSQL_TYPE_TIMESTAMP2 && (name == declared.rowStart || name == declared.rowEnd):
			if name == declared.rowEnd {
				t.rowEnd = &i
			}
			if declared.rowStart != "" {
				c.member = ""
			}
		}
		if _, ok := charsetNames[collation]; !ok {
			if charsetNames[collation], err = charsetOf(q, collation); err != nil {
				return nil, err
			}
		}
		if c.charset, err = known.find(q, charsetNames[collation]); err != nil {
			return nil, err
		}
		for _, label := range append(enums[i], sets[i]...) {
			c.labels = append(c.labels, strings.Clone(c.decode(label)))
		}
		t.columns = append(t.columns, c)
	}
	for _, i := range e.PrimaryKey {
		if names[i] != declared.rowEnd {
			t.key = append(t.key, int(i)) //nolint:gosec // a column's number
		}
	}
	return t, nil
}

// collationsOf counts VECTOR columns among those with a collation, as the server does and
// the library does not. Every later column would otherwise get its neighbour's.
func collationsOf(e *replication.TableMapEvent) map[int]uint64 {
	counted := *e
	counted.ColumnType = bytes.ReplaceAll(e.ColumnType, []byte{mysql.MYSQL_TYPE_VECTOR}, []byte{mysql.MYSQL_TYPE_BLOB})
	return counted.CollationMap()
}

// loggedColumn heeds the declared kind only where the log agrees, as the table may have changed since.
func loggedColumn(e *replication.TableMapEvent, i int, collation uint64, declared kind) column {
	c := newColumn(string(e.ColumnName[i]), loggedKind(e, i))
	switch {
	case c.kind == kindText && collation == binaryCollation:
		c.kind = kindBinary
		if e.ColumnType[i] == mysql.MYSQL_TYPE_STRING {
			c.width = int(e.ColumnMeta[i] & 0xff)
		}
		if declared == kindUUID && c.width == 16 || declared == kindInet && (c.width == 4 || c.width == 16) {
			c.kind = declared
		}
	case c.kind == kindText && declared == kindJSON:
		c.kind = kindJSON
	case c.kind == kindInteger && strings.HasPrefix(c.name, "DB_ROW_HASH_"): // behind MariaDB's long unique keys
		c.member = ""
	}
	return c
}

func loggedKind(e *replication.TableMapEvent, i int) kind {
	switch {
	case e.IsEnumColumn(i):
		return kindEnum
	case e.IsSetColumn(i):
		return kindSet
	}
	return kindOf(e.ColumnType[i])
}

func kindOf(wireType byte) kind {
	switch wireType {
	case mysql.MYSQL_TYPE_TINY, mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_LONG,
		mysql.MYSQL_TYPE_LONGLONG, mysql.MYSQL_TYPE_YEAR:
		return kindInteger
	case mysql.MYSQL_TYPE_BIT:
		return kindBit
	case mysql.MYSQL_TYPE_FLOAT:
		return kindFloat
	case mysql.MYSQL_TYPE_DOUBLE:
		return kindDouble
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		return kindDecimal
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_DATETIME2, mysql.MYSQL_TYPE_TIMESTAMP:
		return kindDate
	case mysql.MYSQL_TYPE_TIMESTAMP2:
		return kindTimestamp
	case mysql.MYSQL_TYPE_TIME, mysql.MYSQL_TYPE_TIME2:
		return kindTime
	case mysql.MYSQL_TYPE_JSON:
		return kindJSON
	case mysql.MYSQL_TYPE_GEOMETRY:
		return kindGeometry
	case mysql.MYSQL_TYPE_STRING, mysql.MYSQL_TYPE_VAR_STRING, mysql.MYSQL_TYPE_VARCHAR, mysql.MYSQL_TYPE_BLOB:
		return kindText
	}
	return kindBinary
}

func charsetOf(q Querier, collation uint64) (string, error) {
	// MariaDB numbers its newer collations only in the second table.
	for _, table := range []string{"COLLATIONS", "COLLATION_CHARACTER_SET_APPLICABILITY"} {
		rows, err := Query(q, fmt.Sprintf("SELECT CHARACTER_SET_NAME FROM information_schema.%s WHERE ID = %d", table, collation))
		if err != nil {
			return "", fmt.Errorf("collation %d: %w", collation, err)
		}
		if len(rows) > 0 {
			return rows[0][0], nil
		}
	}
	return "", fmt.Errorf("the server does not know collation %d", collation)
}
