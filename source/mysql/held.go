package mysql

import (
	"errors"
	"maps"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

// The log has rows that never took effect: an XA transaction's are written when it is
// prepared, and those that were rolled back stay if their transaction also did something
// that cannot be undone. So messages are held until their transaction commits.

// maxHeldBytes bounds what is held of one transaction, and of all the undecided XA
// transactions together. Past it, messages are handed out rather than lost.
const maxHeldBytes = 4 << 20

func (r *logReader) hold(m source.Message) error {
	r.held, r.heldBytes = append(r.held, m), r.heldBytes+len(m.Data)
	if r.heldBytes <= maxHeldBytes {
		return nil
	}
	return r.release()
}

// release hands out what is held.
func (r *logReader) release() error {
	defer r.dropFrom(0)
	for _, m := range r.held {
		if err := r.send(m); err != nil {
			return err
		}
	}
	return nil
}

func (r *logReader) dropFrom(i int) {
	for _, m := range r.held[i:] {
		r.heldBytes -= len(m.Data)
	}
	clear(r.held[i:])
	r.held = r.held[:i]
}

func savepointName(written string) string { return strings.ToLower(strings.Trim(written, "`\"")) }

func (r *logReader) setSavepoint(name string) {
	if r.current.savepoints == nil {
		r.current.savepoints = map[string]int{}
	}
	r.current.savepoints[savepointName(name)] = r.current.messages + len(r.held)
}

// rollBack keeps only the transaction's first messages.
func (r *logReader) rollBack(keep int) {
	if keep < r.current.messages {
		r.log.Warn("rows were handed out and then rolled back, in a transaction too large to hold", "transaction", r.current.id)
	}
	r.dropFrom(min(len(r.held), max(0, keep-r.current.messages)))
}

// A preparedChange is a message that waits in the position for the later entry that
// commits its XA transaction or rolls it back.
type preparedChange struct {
	ID    string `json:"id"`
	Order string `json:"order"`
	Data  string `json:"data"`
	Err   string `json:"error,omitempty"`
}

// prepareXA moves what is held to the position, if there is room.
func (r *logReader) prepareXA() {
	if r.current.messages+len(r.held) == 0 {
		return
	}
	size := r.heldBytes
	for _, changes := range r.at.Prepared {
		for _, c := range changes {
			size += len(c.Data)
		}
	}
	if r.current.messages > 0 || size > maxHeldBytes || r.current.xid == "" {
		r.log.Warn("an XA transaction cannot be held, so its rows are handed out even if it is rolled back", "transaction", r.current.id)
		return
	}
	changes := make([]preparedChange, len(r.held))
	for i, m := range r.held {
		order, _ := m.Headers.Get(source.OrderKey)
		if changes[i] = (preparedChange{ID: m.ID, Order: order, Data: string(m.Data)}); m.Err != nil {
			changes[i].Err = m.Err.Error()
		}
	}
	prepared := map[string][]preparedChange{}
	maps.Copy(prepared, r.at.Prepared)
	prepared[r.current.xid], r.at.Prepared = changes, prepared
	r.dropFrom(0)
}

// resumeXA moves a prepared transaction's changes from the position back to what is held.
func (r *logReader) resumeXA(xid string) {
	changes, ok := r.at.Prepared[xid]
	if !ok {
		return
	}
	r.at.Prepared = maps.Clone(r.at.Prepared)
	delete(r.at.Prepared, xid)
	for _, c := range changes {
		m := source.Message{ID: c.ID, Data: []byte(c.Data), Headers: event.Fields{{Name: source.OrderKey, Value: c.Order}}}
		if c.Err != "" {
			m.Err = errors.New(c.Err)
		}
		r.held, r.heldBytes = append(r.held, m), r.heldBytes+len(m.Data)
	}
}
