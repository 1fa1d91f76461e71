package mysql

import (
	"errors"
	"fmt"
	"maps"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

// maxHeldBytes bounds what is held of one transaction, and of all the undecided XA
// transactions together. A transaction that does not fit is read again once it has committed.
const maxHeldBytes = 4 << 20

// A holder is the [receiver] that keeps messages back until their transaction commits,
// and marks the end of each.
type holder struct {
	*pass
	at position

	held      []heldMessage // the current transaction's
	heldBytes int
}

type heldMessage struct {
	source.Message
	part int
}

func (h *holder) begin(*transaction) error {
	h.letGo()
	h.heldBytes = 0
	return nil
}

func (h *holder) letGo() {
	clear(h.held)
	h.held = h.held[:0]
}

func (h *holder) overflowed() bool { return h.heldBytes > maxHeldBytes }

func (h *holder) wantsRows(*transaction) bool { return !h.overflowed() }

func (h *holder) add(t *transaction, m source.Message) error {
	h.held, h.heldBytes = append(h.held, heldMessage{m, t.part}), h.heldBytes+len(m.Data)
	if h.overflowed() {
		h.letGo()
	}
	return nil
}

func (h *holder) end(t *transaction, how ending, after logPlace) error {
	if how == prepared || h.heldBytes > 0 { // an earlier one of its name may have been decided off the log
		h.forget(t.xid)
	}
	if how == prepared && t.xid == "" { // its decision could never be found
		how = committed
	}
	switch how {
	case prepared:
		h.prepare(t)
	case committed:
		if err := h.commit(t); err != nil {
			return err
		}
		fallthrough
	case rolledBack:
		h.forget(t.xid)
	}
	h.at.Log = after
	h.out.mark(h.at)
	return h.begin(nil)
}

func (h *holder) forget(xid string) {
	h.at.Prepared, h.at.PreparedAt = without(h.at.Prepared, xid), without(h.at.PreparedAt, xid)
}

// commit hands out the transaction's messages, wherever they have waited.
func (h *holder) commit(t *transaction) error {
	if entry, ok := h.at.PreparedAt[t.xid]; ok {
		return h.replayPrepared(entry)
	}
	if h.overflowed() {
		// To find a GTID the server reads through the file, which may be far larger than the transaction.
		return h.replay(t.entry(), t.start, t.before)
	}
	send := h.sender(t.id)
	for _, c := range h.at.Prepared[t.xid] {
		if err := send.next(c.message()); err != nil {
			return err
		}
	}
	for _, m := range h.held {
		if t.undone.contain(m.part) {
			continue
		}
		if err := send.next(m.Message); err != nil {
			return err
		}
	}
	return nil
}

// replayPrepared does not take the loss of one transaction for that of the position.
func (h *holder) replayPrepared(entry logEntry) error {
	switch err := h.replay(entry, entry.Before); {
	case !errors.Is(err, errLost):
		return err
	case h.source.cfg.SkipLost:
		h.log.Error("skipping a large XA transaction that the server no longer has", "transaction", entry.ID)
		return nil
	default:
		return source.Fatal(fmt.Errorf("the large XA transaction %s has committed, but the server has purged its rows. "+
			"To go on without them, and with all other changes, start once with skip_lost: true", entry.ID))
	}
}

// prepare keeps an XA transaction in the position: its messages if there is room, and else its place.
func (h *holder) prepare(t *transaction) {
	if h.heldBytes == 0 {
		return
	}
	size := h.heldBytes
	for _, changes := range h.at.Prepared {
		for _, c := range changes {
			size += len(c.Data)
		}
	}
	if size > maxHeldBytes {
		h.at.PreparedAt = with(h.at.PreparedAt, t.xid, t.entry())
		return
	}
	var changes []preparedChange
	for _, m := range h.held {
		if !t.undone.contain(m.part) {
			changes = append(changes, newPreparedChange(m.Message))
		}
	}
	h.at.Prepared = with(h.at.Prepared, t.xid, changes)
}

// A preparedChange is a message as it waits in the position.
type preparedChange struct {
	ID    string `json:"id"`
	Order string `json:"order"`
	Data  string `json:"data"`
	Err   string `json:"error,omitempty"`
}

func newPreparedChange(m source.Message) preparedChange {
	c := preparedChange{ID: m.ID, Data: string(m.Data)}
	c.Order, _ = m.Headers.Get(source.OrderKey)
	if m.Err != nil {
		c.Err = m.Err.Error()
	}
	return c
}

func (c preparedChange) message() source.Message {
	m := source.Message{ID: c.ID, Data: []byte(c.Data), Headers: event.Fields{{Name: source.OrderKey, Value: c.Order}}}
	if c.Err != "" {
		m.Err = errors.New(c.Err)
	}
	return m
}

// with and without leave m as it is, since a position that has been marked shares it.
func with[V any](m map[string]V, key string, value V) map[string]V {
	changed := make(map[string]V, len(m)+1)
	maps.Copy(changed, m)
	changed[key] = value
	return changed
}

func without[V any](m map[string]V, key string) map[string]V {
	if _, ok := m[key]; ok {
		m = maps.Clone(m)
		delete(m, key)
	}
	return m
}
