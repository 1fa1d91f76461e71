package cqltest

import (
	"slices"
	"strings"
)

// A term is a literal, a bound value or a marker for one.
type term struct {
	value  []byte
	set    bool
	marker int // counted from one
}

// A relation compares a column with a term, or with several for IN. An
// assignment is a relation too.
type relation struct {
	column int
	op     string
	terms  []term
}

// A selector is a column, or a function of one.
type selector struct {
	column   int
	function string
}

// A statement is parsed and checked against the schema.
type statement struct {
	verb, text       string
	keyspace         string
	table            *table
	markers, results []Column
	selectors        []selector
	assign, where    []relation
	conditions       []relation
	ifExists, ifNew  bool
	time, ttl, limit term
	batch            []*statement
	added            Column
}

func (s *statement) conditional() bool { return s.ifExists || s.ifNew || len(s.conditions) > 0 }

type parser struct {
	tokens
	*statement
	schema schema
	used   string // the connection's keyspace
	bound  []Column
}

func (s schema) parse(text, keyspace string) (*statement, error) {
	p := parser{tokens: tokens{rest: tokenPattern.FindAllString(text, -1)}, schema: s, used: keyspace}
	st := p.parseStatement()
	if len(p.rest) > 0 {
		p.unexpected(p.next(), "EOF")
	}
	st.text, st.markers = text, p.bound
	return st, p.err
}

func (p *parser) parseStatement() *statement {
	s := &statement{verb: strings.ToUpper(p.next()), table: newTable(Table{})}
	p.statement = s
	switch s.verb {
	case "SELECT":
		p.parseSelect()
	case "INSERT":
		p.parseInsert()
	case "UPDATE":
		p.parseTable()
		p.parseUsing()
		p.expect("SET")
		s.assign = p.relations(",")
		p.parseChange()
	case "DELETE":
		names := p.upToTable()
		p.within(names, func() {
			p.list(",", func() { s.assign = append(s.assign, relation{p.column(), "=", []term{{set: true}}}) })
		})
		p.parseUsing()
		p.parseChange()
	case "BEGIN":
		p.parseBatch()
	case "USE":
		s.keyspace = p.name()
		p.checkKeyspace(s.keyspace)
	case "CREATE":
		p.parseCreate()
	case "DROP":
		p.parseDrop()
	case "ALTER":
		p.parseAlter()
	default:
		p.unexpected(s.verb, "a statement")
	}
	p.accept(";")
	return s
}

func (p *parser) checkKeyspace(name string) {
	if name == "" {
		p.fail(invalid("No keyspace has been specified. USE a keyspace, or explicitly specify keyspace.tablename"))
	} else if p.schema[name] == nil {
		p.fail(invalid("Keyspace '%s' does not exist", name))
	}
}

func (p *parser) tableName() (keyspace, name string) {
	keyspace, name = p.used, p.name()
	if p.accept(".") {
		keyspace, name = name, p.name()
	}
	p.checkKeyspace(keyspace)
	return keyspace, name
}

func (p *parser) parseTable() {
	keyspace, name := p.tableName()
	if t := p.schema[keyspace][name]; t != nil {
		p.table = t
		return
	}
	p.fail(invalid("unconfigured table %s", name))
}

// upToTable reads the table after FROM and returns the tokens before it, which
// make sense only once the table is known.
func (p *parser) upToTable() (before []string) {
	for p.err == nil && !p.accept("FROM") {
		before = append(before, p.next())
	}
	p.parseTable()
	return before
}

// within parses tokens that were put aside, if there are any.
func (p *parser) within(aside []string, parse func()) {
	if len(aside) > 0 && p.err == nil {
		p.rest = slices.Concat(aside, []string{"FROM"}, p.rest)
		parse()
		p.expect("FROM")
	}
}

func (p *parser) column() int {
	name := p.name()
	i := p.table.index(name)
	if i < 0 {
		p.fail(invalid("Undefined column name %s", name))
	}
	return i
}

func (p *parser) describe(column int) Column {
	if column < 0 {
		return Column{}
	}
	return p.table.all[column]
}

func (p *parser) term(c Column) term {
	if p.accept("?") {
		p.bound = append(p.bound, c)
		return term{marker: len(p.bound)}
	}
	if p.accept("NULL") {
		return term{set: true}
	}
	text, quoted := unquote(p.next(), "'")
	value, err := c.Type.parse(text)
	if err != nil || quoted != (c.Type == Text) {
		p.fail(invalid("Invalid constant (%s) for %q of type %s", text, c.Name, c.Type))
	}
	return term{value: value, set: true}
}

func (p *parser) relations(separator string) (all []relation) {
	p.list(separator, func() {
		r := relation{column: p.column()}
		operand := func() { r.terms = append(r.terms, p.term(p.describe(r.column))) }
		switch r.op = strings.ToUpper(p.next()); r.op {
		case "IN":
			p.expect("(")
			p.list(",", operand)
			p.expect(")")
		case "=", "!=", "<", "<=", ">", ">=":
			operand()
		default:
			p.unexpected(r.op, "an operator")
		}
		all = append(all, r)
	})
	return all
}

func (p *parser) parseSelect() {
	selectors := p.upToTable()
	if len(selectors) == 0 {
		p.unexpected("FROM", "a column")
	}
	p.within(selectors, func() {
		if !p.accept("*") {
			p.list(",", p.parseSelector)
			return
		}
		p.results = p.table.all
		for i := range p.results {
			p.selectors = append(p.selectors, selector{column: i})
		}
	})
	if p.accept("WHERE") {
		p.where = p.relations("AND")
	}
	if p.accept("LIMIT") {
		p.limit = p.term(Column{"[limit]", Int})
	}
	if !p.accept("ALLOW", "FILTERING") && len(p.where) > 0 && (p.fixed() < len(p.table.Partition) ||
		slices.ContainsFunc(p.where, func(r relation) bool { return r.column >= p.table.keys || r.column > p.fixed() })) {
		p.fail(invalid("Cannot execute this query as it might involve data filtering; use ALLOW FILTERING"))
	}
}

// fixed counts the leading key columns that WHERE pins to given values.
func (s *statement) fixed() (n int) {
	for n < s.table.keys && slices.ContainsFunc(s.where, func(r relation) bool { return r.pins(n) }) {
		n++
	}
	return n
}

func (r relation) pins(column int) bool { return r.column == column && (r.op == "=" || r.op == "IN") }

func (p *parser) parseSelector() {
	var s selector
	var result Column
	switch {
	case p.accept("COUNT", "(", "*", ")"):
		s.function, result = "count", Column{"count", BigInt}
	case p.accept("WRITETIME", "("):
		s.function, result.Type = "writetime", BigInt
	case p.accept("TTL", "("):
		s.function, result.Type = "ttl", Int
	default:
		s.column = p.column()
		result = p.describe(s.column)
	}
	if s.function == "writetime" || s.function == "ttl" {
		s.column = p.column()
		name := p.describe(s.column).Name
		if s.column < p.table.keys {
			p.fail(invalid("Cannot use selection function %s on PRIMARY KEY part %s", s.function, name))
		}
		result.Name = s.function + "(" + name + ")"
		p.expect(")")
	}
	if p.accept("AS") {
		result.Name = p.name()
	}
	p.selectors, p.results = append(p.selectors, s), append(p.results, result)
}

func (p *parser) parseInsert() {
	p.expect("INTO")
	p.parseTable()
	var columns []int
	p.expect("(")
	p.list(",", func() { columns = append(columns, p.column()) })
	p.expect(")")
	p.expect("VALUES")
	before := "("
	for _, c := range columns {
		p.expect(before)
		before = ","
		if r := (relation{c, "=", []term{p.term(p.describe(c))}}); c < p.table.keys {
			p.where = append(p.where, r)
		} else {
			p.assign = append(p.assign, r)
		}
	}
	p.expect(")")
	p.ifNew = p.accept("IF", "NOT", "EXISTS")
	p.parseUsing()
	p.checkChange()
}

func (p *parser) parseUsing() {
	if !p.accept("USING") {
		return
	}
	p.list("AND", func() {
		if p.verb != "DELETE" && p.accept("TTL") {
			p.ttl = p.term(Column{"[ttl]", Int})
			return
		}
		p.expect("TIMESTAMP")
		p.time = p.term(Column{"[timestamp]", BigInt})
	})
}

// parseChange reads the end of an UPDATE or a DELETE.
func (p *parser) parseChange() {
	p.expect("WHERE")
	p.where = p.relations("AND")
	if p.ifExists = p.accept("IF", "EXISTS"); !p.ifExists && p.accept("IF") {
		p.conditions = p.relations("AND")
	}
	p.checkChange()
}

func (p *parser) checkChange() {
	need := p.table.keys
	if p.verb == "DELETE" && len(p.assign) == 0 && !p.conditional() {
		need = len(p.table.Partition)
	}
	switch fixed := p.fixed(); {
	case fixed < need:
		p.fail(invalid("Some primary key parts are missing: %s", p.table.all[fixed].Name))
	case fixed != len(p.where):
		p.fail(invalid("Only = and IN on leading PRIMARY KEY columns may restrict a %s", p.verb))
	case slices.ContainsFunc(p.assign, func(r relation) bool { return r.column < p.table.keys || r.op != "=" }):
		p.fail(invalid("Only columns outside the PRIMARY KEY can be set"))
	case p.conditional() && (p.time.set || p.time.marker > 0):
		p.fail(invalid("Cannot provide custom timestamp for conditional updates"))
	}
}

func (p *parser) parseBatch() {
	batch := p.statement
	batch.verb = "BATCH"
	p.accept("UNLOGGED")
	p.expect("BATCH")
	p.parseUsing()
	for p.err == nil && !p.accept("APPLY", "BATCH") {
		s := p.parseStatement()
		if err := s.checkBatched(); err != nil {
			p.fail(err)
		}
		batch.batch, batch.table = append(batch.batch, s), s.table
	}
}

func (s *statement) checkBatched() error {
	if s.conditional() || !slices.Contains([]string{"INSERT", "UPDATE", "DELETE"}, s.verb) {
		return invalid("Only unconditional INSERT, UPDATE and DELETE statements are allowed in a batch")
	}
	return nil
}
