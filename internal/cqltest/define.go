package cqltest

import (
	"maps"
	"math"
	"slices"
)

// parseCreate reads CREATE KEYSPACE or CREATE TABLE. Options are ignored.
func (p *parser) parseCreate() {
	keyspace := p.accept("KEYSPACE")
	if !keyspace {
		p.expect("TABLE")
	}
	p.ifNew = p.accept("IF", "NOT", "EXISTS")
	if keyspace {
		p.keyspace = p.name()
	} else {
		p.parseDefinition()
	}
	if p.accept("WITH") {
		p.rest = nil
	}
}

func (p *parser) parseDefinition() {
	var def Table
	var partition, clustering []string
	def.Keyspace, def.Name = p.tableName()
	p.expect("(")
	p.list(",", func() {
		if !p.accept("PRIMARY", "KEY", "(") {
			c := Column{p.name(), p.parseType()}
			if def.Columns = append(def.Columns, c); p.accept("PRIMARY", "KEY") {
				partition = []string{c.Name}
			}
			return
		}
		if p.accept("(") {
			p.list(",", func() { partition = append(partition, p.name()) })
			p.expect(")")
		} else {
			partition = []string{p.name()}
		}
		for p.accept(",") {
			clustering = append(clustering, p.name())
		}
		p.expect(")")
	})
	p.expect(")")
	extract := func(names []string) (key []Column) {
		for _, name := range names {
			i := slices.IndexFunc(def.Columns, func(c Column) bool { return c.Name == name })
			if i < 0 {
				p.fail(invalid("Unknown definition %s referenced in PRIMARY KEY", name))
				break
			}
			key = append(key, def.Columns[i])
			def.Columns = slices.Delete(def.Columns, i, i+1)
		}
		return key
	}
	if def.Partition = extract(partition); len(partition) == 0 {
		p.fail(invalid("No PRIMARY KEY specified (exactly one required)"))
	}
	def.Clustering = extract(clustering)
	p.keyspace, p.table.Table = def.Keyspace, def
}

func (p *parser) parseType() Type {
	if p.accept("varchar") {
		return Text
	}
	for t, name := range typeNames {
		if p.accept(name) {
			return t
		}
	}
	p.fail(invalid("Unknown type %s", p.next()))
	return 0
}

func (s schema) define(st *statement) error {
	name := st.table.Name
	switch {
	case s[st.keyspace] == nil:
		s[st.keyspace] = map[string]*table{}
	case name != "" && s[st.keyspace][name] == nil:
		s.create(st.table.Table)
	case !st.ifNew:
		return &refusal{0x2400, "Cannot add what already exists", body{}.string(st.keyspace).string(name)}
	}
	return nil
}

func (p *parser) parseDrop() {
	if p.accept("KEYSPACE") {
		p.ifExists, p.keyspace = p.accept("IF", "EXISTS"), p.name()
		return
	}
	p.expect("TABLE")
	p.ifExists = p.accept("IF", "EXISTS")
	p.keyspace, p.table.Name = p.tableName()
}

func (n *Node) drop(s *statement) error {
	tables, name := n.schema[s.keyspace], s.table.Name
	if tables == nil || name != "" && tables[name] == nil {
		if s.ifExists {
			return nil
		}
		return invalid("Cannot drop what does not exist")
	}
	key := [][]byte{[]byte(s.keyspace)}
	if name == "" {
		delete(n.schema, s.keyspace)
	} else {
		delete(tables, name)
		key = append(key, []byte(name))
	}
	columns := n.schema["system_schema"]["columns"]
	columns.erase(columns.key(key), math.MaxInt64)
	clear(columns.tombstones) // the name may be used again at once
	n.forgetStale()
	return nil
}

// parseAlter reads ALTER TABLE, which can only add a column.
func (p *parser) parseAlter() {
	p.expect("TABLE")
	p.parseTable()
	p.expect("ADD")
	p.added = Column{p.name(), p.parseType()}
}

func (n *Node) alter(s *statement) error {
	old := s.table
	if old.index(s.added.Name) >= 0 {
		return invalid("Invalid column name %s because it conflicts with an existing column", s.added.Name)
	}
	def := old.Table
	def.Columns = append(slices.Clip(def.Columns), s.added)
	t := n.schema.create(def)
	t.tombstones = old.tombstones
	at := t.index(s.added.Name)
	for i, run := range old.runs {
		for _, r := range run {
			t.runs[i] = append(t.runs[i], &row{r.key, slices.Insert(slices.Clip(r.cells), at, cell{})})
		}
	}
	n.forgetStale()
	return nil
}

// forgetStale forgets the statements of tables that were dropped or altered.
func (n *Node) forgetStale() {
	stale := func(_ string, s *statement) bool { return n.schema[s.table.Keyspace][s.table.Name] != s.table }
	maps.DeleteFunc(n.prepared, stale)
	maps.DeleteFunc(n.direct, stale)
}
