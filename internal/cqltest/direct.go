package cqltest

import (
	"maps"
	"slices"
	"strings"
)

// A Row holds values by column name, whose case counts.
type Row map[string]any

// CreateTable makes a table, and its keyspace if need be.
func (n *Node) CreateTable(def Table) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.schema[def.Keyspace][def.Name] != nil {
		n.t.Errorf("cqltest: table %s.%s exists", def.Keyspace, def.Name)
		return
	}
	n.schema.create(def)
}

// Exec runs a statement without a client, past the hook and even while the
// node is stopped. An error fails the test.
func (n *Node) Exec(cql string, values ...any) {
	if _, err := n.run(cql, values); err != nil {
		n.t.Helper()
		n.t.Errorf("cqltest: %s: %v", cql, err)
	}
}

// Insert writes a row now. The table is named as in CQL, with its keyspace.
func (n *Node) Insert(table string, row Row) {
	names := slices.Sorted(maps.Keys(row))
	values := make([]any, len(names))
	for i, name := range names {
		names[i], values[i] = `"`+strings.ReplaceAll(name, `"`, `""`)+`"`, row[name]
	}
	markers := strings.TrimSuffix(strings.Repeat("?,", len(names)), ",")
	n.Exec("INSERT INTO "+table+" ("+strings.Join(names, ",")+") VALUES ("+markers+")", values...)
}

// Count counts the live rows of a table, named as for Insert.
func (n *Node) Count(table string) int {
	result, err := n.run("SELECT COUNT(*) FROM "+table, nil)
	if err != nil {
		n.t.Helper()
		n.t.Errorf("cqltest: count %s: %v", table, err)
		return 0
	}
	return int(signed(result[len(result)-8:]))
}

func (n *Node) run(cql string, values []any) (_ body, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := n.direct[cql]
	if s == nil {
		if s, err = n.schema.parse(cql, ""); err != nil {
			return nil, err
		}
		n.direct[cql] = s
	}
	p := params{time: n.now(), values: make([]term, len(values))}
	for i := range min(len(values), len(s.markers)) {
		p.values[i].set = true
		if p.values[i].value, err = s.markers[i].Type.encode(values[i]); err != nil {
			return nil, err
		}
	}
	if err := s.check(&p); err != nil {
		return nil, err
	}
	return n.execute(s, &p)
}
