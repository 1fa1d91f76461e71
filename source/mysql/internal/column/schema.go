package column

import (
	"fmt"
	"slices"
	"strings"
)

// Session is the statement that readies a connection for [Table.Select]. Text then
// arrives as it is stored, and so is decoded exactly as the log's is.
const Session = "SET NAMES utf8mb4, character_set_results = binary, time_zone = '+00:00', sql_mode = '', sql_select_limit = 18446744073709551615"

// FromSchema prepares for the rows of [Table.Select], as the table is now.
func FromSchema(q Querier, database, table string) (*Table, error) {
	t, err := fromSchema(q, database, table)
	if err != nil {
		return nil, fmt.Errorf("table %s.%s: %w", database, table, err)
	}
	return t, nil
}

func fromSchema(q Querier, database, table string) (*Table, error) {
	rows, err := Query(q, "SHOW FULL COLUMNS FROM "+Quote(database, table))
	if err != nil {
		return nil, err
	}
	declared, err := declarationOf(q, database, table)
	if err != nil {
		return nil, err
	}
	t, known := &Table{}, charsets{}
	for _, row := range rows {
		name, sqlType := row[0], row[1]
		charsetName, _, _ := strings.Cut(row[2], "_") // a collation starts with it
		c := newColumn(name, namedKind(sqlType))
		if c.kind == kindText && declared.kinds[name] == kindJSON {
			c.kind = kindJSON
		}
		if c.charset, err = known.find(q, charsetName); err != nil {
			return nil, err
		}
		t.columns = append(t.columns, c)
	}
	t.key, err = t.primaryKey(q, database, table, declared.rowEnd)
	return t, err
}

// primaryKey returns the key that the log would name: failing a declared one, the server
// takes the first unique index on whole columns that cannot be NULL, and lists it first.
func (t *Table) primaryKey(q Querier, database, table, rowEnd string) ([]int, error) {
	const nonUnique, index, name, prefix, nullable = 1, 2, 4, 7, 9
	rows, err := Query(q, "SHOW INDEX FROM "+Quote(database, table))
	if err != nil {
		return nil, err
	}
	var key []int
	for _, row := range rows {
		if row[index] != rows[0][index] {
			break
		}
		if rowEnd != "" && row[name] == rowEnd {
			continue
		}
		i := slices.IndexFunc(t.columns, func(c column) bool { return c.name == row[name] })
		if i < 0 || row[index] != "PRIMARY" && (row[nonUnique] != "0" || row[prefix] != "" || row[nullable] != "") {
			return nil, nil
		}
		key = append(key, i)
	}
	return key, nil
}

// Select returns what follows SELECT to read every column, invisible ones too. The statement
// must be a prepared one, for floats to be exact, on a connection that has run [Session].
func (t *Table) Select() string {
	names := make([]string, len(t.columns))
	for i := range t.columns {
		names[i] = Quote(t.columns[i].name)
	}
	return strings.Join(names, ", ")
}

func namedKind(sqlType string) kind {
	if end := strings.IndexAny(sqlType, "( "); end >= 0 {
		sqlType = sqlType[:end]
	}
	switch sqlType {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "year":
		return kindInteger
	case "bit":
		return kindBit
	case "float":
		return kindFloat
	case "double":
		return kindDouble
	case "decimal":
		return kindDecimal
	case "date", "datetime", "timestamp":
		return kindDate
	case "time":
		return kindTime
	case "enum":
		return kindEnum
	case "set":
		return kindSet
	case "json":
		return kindJSON
	case "geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection", "geomcollection":
		return kindGeometry
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext", "uuid":
		return kindText
	case "inet4", "inet6":
		return kindInetText
	}
	return kindBinary
}
