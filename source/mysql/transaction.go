package mysql

import (
	"sort"
	"strings"
	"time"
)

// The log has rows that never took effect:
//   - An XA transaction is written when it is prepared, and a later entry decides it.
//   - One that also did what cannot be undone, such as a write to a MyISAM table, is written
//     with all its rows, and with the ROLLBACK or ROLLBACK TO that undid them.
//   - A server that crashes while it writes one may leave it without an end.
//
// Nothing at the start of a transaction tells these from the rest.

// A transaction is the events from a GTID event on. A server without GTIDs writes one too.
type transaction struct {
	id string
	at time.Time
	// before is the end of the one before it, and start its own file and offset on this server.
	before, start logPlace
	// begun says that it ends at a commit, rather than with its first statement.
	begun bool
	xid   string

	// Each SAVEPOINT and ROLLBACK TO begins another part. They are numbered from zero.
	part       int
	savepoints map[string]int
	undone     spans
}

// An ending is what an entry in the log does with its transaction.
type ending int

const (
	committed ending = iota
	rolledBack
	prepared
)

func savepointName(written string) string { return strings.ToLower(strings.Trim(written, "`\"")) }

func (t *transaction) setSavepoint(name string) {
	if t.savepoints == nil {
		t.savepoints = map[string]int{}
	}
	t.part++
	t.savepoints[savepointName(name)] = t.part
}

func (t *transaction) rollBackTo(name string) {
	if first, ok := t.savepoints[savepointName(name)]; ok {
		t.undone = append(t.undone[:t.undone.search(first)], span{first, t.part})
	}
	t.part++
}

// A span is the parts from First to Last.
type span struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// spans are in order, and do not overlap.
type spans []span

// search returns the index of the first span that does not end before part.
func (s spans) search(part int) int {
	return sort.Search(len(s), func(i int) bool { return s[i].Last >= part })
}

func (s spans) contain(part int) bool {
	i := s.search(part)
	return i < len(s) && s[i].First <= part
}
