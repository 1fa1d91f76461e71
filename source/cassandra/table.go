package cassandra

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/tocsin/tocsin/source"
)

var errNoTable = errors.New("the table does not exist, or this user may not see it")

// A column is a row of system_schema.columns.
type column struct {
	name, kind, cqlType string
	position            int
}

// hasWriteTime is false for collections and user types that are not frozen.
func (c column) hasWriteTime() bool {
	return strings.HasPrefix(c.cqlType, "frozen<") || slices.Contains(strings.Fields(scalarTypes), c.cqlType)
}

const scalarTypes = "ascii bigint blob boolean date decimal double duration float inet int smallint text time timestamp timeuuid tinyint uuid varchar varint"

// A table is what a scan needs to know of the schema.
type table struct {
	layout Layout
	// names are the columns that are selected. The first keys of them pick out a
	// message, and after the last come as many write times as stamps says.
	names        []string
	keys, stamps int

	selectAll, selectOne, deleteOne string
}

// describe reads the schema. A name that is not found as written is tried in lower
// case, which is what CQL makes of one that is not quoted.
func describe(ctx context.Context, session *gocql.Session, cfg *Config) (*table, error) {
	for _, keyspace := range spellings(cfg.Keyspace) {
		for _, name := range spellings(cfg.Table) {
			columns, err := columnsOf(ctx, session, keyspace, name)
			if err != nil {
				return nil, err
			}
			if len(columns) > 0 {
				t, err := newTable(quote(keyspace)+"."+quote(name), columns, cfg.Layout)
				return t, source.Fatal(err)
			}
		}
	}
	return nil, errNoTable
}

func spellings(name string) []string { return slices.Compact([]string{name, strings.ToLower(name)}) }

func columnsOf(ctx context.Context, session *gocql.Session, keyspace, table string) ([]column, error) {
	const query = "SELECT column_name, kind, position, type FROM system_schema.columns WHERE keyspace_name = ? AND table_name = ?"
	// Each node has the schema to itself, so there is no second replica to answer.
	rows := session.Query(query, keyspace, table).Consistency(gocql.One).IterContext(ctx)
	var columns []column
	for c := (column{}); rows.Scan(&c.name, &c.kind, &c.position, &c.cqlType); {
		columns = append(columns, c)
	}
	return columns, rows.Close()
}

func newTable(quotedName string, columns []column, layout Layout) (*table, error) {
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(a.position, b.position) })
	var partition, clustering, regular, stamps []string
	for _, c := range columns {
		switch {
		case c.kind == "static" || c.cqlType == "counter":
			return nil, fmt.Errorf("column %q is static or a counter, so it cannot be deleted with its row", c.name)
		case strings.HasPrefix(strings.TrimPrefix(c.cqlType, "frozen<"), "tuple<"):
			return nil, fmt.Errorf("column %q is a tuple, which is not supported", c.name)
		case c.kind == "partition_key":
			partition = append(partition, c.name)
		case c.kind == "clustering":
			clustering = append(clustering, c.name)
		default:
			regular = append(regular, c.name)
			if c.hasWriteTime() {
				stamps = append(stamps, "WRITETIME("+quote(c.name)+")")
			}
		}
	}
	t := &table{layout: layout, names: slices.Concat(partition, clustering, regular), keys: len(partition), stamps: len(stamps)}
	if layout == "" && slices.Equal(t.names[t.keys:], []string{"column1", "value"}) {
		t.layout = Cells
	}
	switch {
	case t.stamps == 0:
		return nil, errors.New("no column outside the primary key has a write time")
	case t.layout == Cells && (len(clustering) != 1 || len(regular) != 1):
		return nil, fmt.Errorf("layout %q needs one clustering column and one value, but the columns are %q", Cells, t.names)
	case t.layout != Cells && !slices.ContainsFunc(t.names, isStreamID):
		return nil, fmt.Errorf("there is no column streamId among %q", t.names)
	case t.layout != Cells:
		t.keys += len(clustering)
	}
	quoted := make([]string, len(t.names))
	for i, name := range t.names {
		quoted[i] = quote(name)
	}
	where := " WHERE " + strings.Join(quoted[:t.keys], " = ? AND ") + " = ?"
	t.selectAll = "SELECT " + strings.Join(slices.Concat(quoted, stamps), ", ") + " FROM " + quotedName
	t.selectOne = t.selectAll + where
	t.deleteOne = "DELETE FROM " + quotedName + " USING TIMESTAMP ?" + where
	return t, nil
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
