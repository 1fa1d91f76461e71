package mysql

import (
	"bytes"
	"regexp"
)

// rowless matches the statements that change rows, which the log then does not have.
var rowless = regexp.MustCompile(`(?is)^\s*(?:/\*.*?\*/\s*)*(INSERT|UPDATE|DELETE|REPLACE|TRUNCATE)\b`)

// statement takes one that the log has as text. The server spells those that steer a transaction.
func (r *logReader) statement(text []byte, end uint32) error {
	starts := func(words string) bool { return bytes.HasPrefix(text, []byte(words)) }
	after := func(words string) string { return string(text[len(words):]) }
	switch t := &r.current; {
	case string(text) == "BEGIN", starts("XA START"):
		t.begun = true
	case string(text) == "COMMIT":
		return r.end(committed, end)
	case string(text) == "ROLLBACK":
		return r.end(rolledBack, end)
	case starts("SAVEPOINT "):
		t.setSavepoint(after("SAVEPOINT "))
	case starts("ROLLBACK TO "):
		t.rollBackTo(after("ROLLBACK TO "))
	case starts("XA END "):
		t.xid = after("XA END ")
	case starts("XA COMMIT "):
		t.xid = after("XA COMMIT ")
		return r.end(committed, end)
	case starts("XA ROLLBACK "):
		t.xid = after("XA ROLLBACK ")
		return r.end(rolledBack, end)
	default:
		r.noteMentions(text)
		if !t.begun {
			return r.end(committed, end)
		}
	}
	return nil
}

// noteMentions allows for what a statement may have done to the tables that it names.
func (r *logReader) noteMentions(text []byte) {
	for _, t := range r.tables {
		if !bytes.Contains(text, []byte(t.name.table)) {
			continue
		}
		t.description = nil // a column can turn into JSON and leave MariaDB's map as it was
		if verb := rowless.FindSubmatch(text); verb != nil {
			r.log.Warn("a statement that mentions the table was logged without its rows, so its changes are not seen",
				"statement", string(verb[1]), "table", t.name.String(), "transaction", r.current.id)
		}
	}
}
