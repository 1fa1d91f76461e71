// Package layout is how an engine keeps its data in any store: the names of its
// tables, and the bytes of their records.
package layout

import (
	"strings"

	"github.com/tocsin/tocsin/alerting/store"
)

// The tables of dead letters and of silences.
const (
	DeadTable    = "dead"
	SilenceTable = "silences"
)

// A Queue is the deliveries that wait for one destination under one lease.
type Queue struct {
	// Owner names the lease. It holds no space.
	Owner       string
	Destination string
}

const queuePrefix = "wait "

// Table returns the name of the table that holds q.
func (q Queue) Table() string { return queuePrefix + q.Owner + " " + q.Destination }

// QueueOf undoes [Queue.Table]. It reports false for any other table.
func QueueOf(table string) (q Queue, ok bool) {
	if rest, ok := strings.CutPrefix(table, queuePrefix); ok {
		q.Owner, q.Destination, ok = strings.Cut(rest, " ")
		return q, ok
	}
	return q, false
}

// ReplayQueue is where replayed dead letters wait until an engine takes them in.
// If to is not empty they are redirected: to the action of that identity, or to
// every action of the rule of that name.
func ReplayQueue(to string) Queue { return Queue{Owner: "replay", Destination: to} }

// SupersededMark names the value that exists once a later delivery of the same
// key has overtaken the dead letter of that delivery.
func SupersededMark(delivery store.ID) string { return "superseded " + delivery.String() }
