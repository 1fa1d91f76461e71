package mysql

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/source"
)

var (
	errReplayed  = errors.New("the transaction has been read again")
	errElsewhere = errors.New("another transaction is in its place")
)

// A logEntry is what it takes to read a transaction again, and to leave out what it undid.
type logEntry struct {
	ID     string   `json:"id"`
	Before logPlace `json:"before"`
	Undone spans    `json:"undone,omitempty"`
}

func (t *transaction) entry() logEntry { return logEntry{ID: t.id, Before: t.before, Undone: t.undone} }

// replay hands out a transaction that is known to have committed. It reads it over a second
// connection, from the first of the places that works, while the first connection waits.
func (p *pass) replay(entry logEntry, places ...logPlace) (err error) {
	for _, from := range slices.Compact(places) {
		to := &replayer{entry: entry, exact: from != entry.Before, send: p.sender(entry.ID)}
		if err = p.stream(from, anyServerID(), to); errors.Is(err, errReplayed) {
			return nil
		}
	}
	return fmt.Errorf("read the large transaction %s again: %w", entry.ID, err)
}

// A replayer is the [receiver] that hands out one transaction as it comes.
type replayer struct {
	entry logEntry
	// exact says that it must come first. An offset misleads if another server has answered,
	// or if it has wrapped at 4 GiB.
	exact bool
	send  sender
}

func (r *replayer) begin(t *transaction) error {
	if r.exact && t.id != r.entry.ID {
		return errElsewhere
	}
	return nil
}

func (r *replayer) wantsRows(t *transaction) bool { return t.id == r.entry.ID }

func (r *replayer) add(t *transaction, m source.Message) error {
	if r.entry.Undone.contain(t.part) {
		return nil
	}
	return r.send.next(m)
}

func (r *replayer) end(t *transaction, _ ending, _ logPlace) error {
	if t.id == r.entry.ID {
		return errReplayed
	}
	return nil
}
