package noise

import (
	"slices"
	"time"
)

// A Standing is what a rule remembers of a key, without the events.
type Standing struct {
	// Held counts the events since the last notification.
	Held int
	// Sent counts the notifications of the period that ends at Until.
	Sent  int
	Until time.Time
	// OpenUntil is how long the key can be resolved. It is zero if nothing is open.
	OpenUntil time.Time
}

// Standing returns what the rule remembers of an encoded input's key.
func (m *Machine) Standing(rule string, input []byte) Standing {
	e, _ := m.entryOf(rule, input)
	if e == nil {
		return Standing{}
	}
	s := Standing{Held: e.Count, Sent: e.Sent, Until: e.Until}
	if len(e.Open) > 0 {
		s.OpenUntil = e.OpenUntil
	}
	return s
}

// Borrow copies from another machine, which it does not change, as much as
// decides what becomes of an encoded input. What m has of that key stays.
func (m *Machine) Borrow(from *Machine, rule string, input []byte) {
	original, in := from.entryOf(rule, input)
	if original == nil || m.entries[original.ID] != nil {
		return
	}
	e := &entry{
		ID: original.ID, index: -1,
		Count: original.Count, First: original.First, Last: original.Last,
		Samples: slices.Clone(original.Samples), Latest: original.Latest,
		Until: original.Until, Sent: original.Sent,
		Open: slices.Clone(original.Open), OpenUntil: original.OpenUntil,
	}
	if _, ok := original.isSeen[in.Twin]; ok {
		i := slices.IndexFunc(original.Seen, func(s seen) bool { return s.Twin == in.Twin })
		e.see(in.Twin, original.Seen[i].Until)
	}
	e.due = e.nextDue()
	m.file(e)
}

func (m *Machine) entryOf(rule string, input []byte) (*entry, Input) {
	in, err := decodeInput(input)
	if err != nil || in.Kind != Trigger && in.Kind != Resolve {
		return nil, in
	}
	return m.entries[entryID{rule, in.Key}], in
}
