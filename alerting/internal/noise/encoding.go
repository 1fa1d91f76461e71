package noise

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
)

// The first bytes of an input and of a snapshot.
const (
	inputVersion     = 1
	inputWithHeaders = 2
	snapshotVersion  = 2
)

// A Kind says what an [Input] asks for.
type Kind uint8

// The kinds of input.
const (
	Trigger Kind = iota
	Resolve
	Alone // a trigger that has no key to be held or resolved by
	Flush // send all that is held, of every rule
)

// An Input is an event and what the rule's templates have made of it.
type Input struct {
	Kind Kind
	Key  string
	// Twin is the hash of the dedupe key, or 0. Route is that of the addresses.
	Twin, Route uint64
	Event       []byte
	Headers     event.Fields
}

const inputHeader = 2 + 8 + 8 + 4

// Encode returns in as [Machine.Apply] takes it.
func (in Input) Encode() []byte {
	b := append(make([]byte, 0, inputHeader+len(in.Key)+len(in.Event)), inputVersion, byte(in.Kind))
	b = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, in.Twin), in.Route)
	b = binary.BigEndian.AppendUint32(b, uint32(len(in.Key))) //nolint:gosec // rendered from one event
	if len(in.Headers) > 0 {
		b[0] = inputWithHeaders
	}
	return append(appendHeaders(append(b, in.Key...), in.Headers), in.Event...)
}

func decodeInput(b []byte) (Input, error) {
	if len(b) < inputHeader || b[0] != inputVersion && b[0] != inputWithHeaders {
		return Input{}, errors.New("a rule's input is damaged, or of a later version")
	}
	rest, keyLength := b[inputHeader:], int64(binary.BigEndian.Uint32(b[18:]))
	if keyLength > int64(len(rest)) {
		return Input{}, errors.New("a rule's input is cut short")
	}
	in := Input{
		Kind: Kind(b[1]), Twin: binary.BigEndian.Uint64(b[2:]), Route: binary.BigEndian.Uint64(b[10:]),
		Key: string(rest[:keyLength]), Event: rest[keyLength:],
	}
	var err error
	if b[0] == inputWithHeaders {
		in.Event, in.Headers, err = CutHeaders(in.Event)
	}
	return in, err
}

// A page is part of a snapshot: the first has the settings, and the others the entries.
// gob builds each value whole, in a buffer that it copies as it grows. Version 1 was one page.
type page struct {
	Settings Settings
	Entries  []*entry
}

const pageEntries = 1024

// Snapshot implements [condition.Machine].
func (m *Machine) Snapshot() ([]byte, error) {
	b := bytes.NewBuffer(append(make([]byte, 0, m.bytes/2), snapshotVersion))
	encoder := gob.NewEncoder(b)
	err := encoder.Encode(page{Settings: m.settings})
	for entries := range slices.Chunk(m.timers, pageEntries) {
		err = cmp.Or(err, encoder.Encode(page{Entries: entries}))
	}
	return b.Bytes(), err
}

// readPages joins a snapshot's pages into one.
func readPages(r *bytes.Reader) (whole page, err error) {
	// Left to make a map itself, gob believes any size, and one changed byte can take all memory.
	blank := func() page { return page{Settings: Settings{Rules: map[string]Rule{}}} }
	decoder, whole := gob.NewDecoder(r), blank()
	for err = decoder.Decode(&whole); err == nil && r.Len() > 0; {
		next := blank()
		err = decoder.Decode(&next)
		whole.Entries = append(whole.Entries, next.Entries...)
	}
	return whole, err
}

// Restore implements [condition.Machine].
func (m *Machine) Restore(data []byte) error {
	if len(data) == 0 || data[0] == 0 || data[0] > snapshotVersion {
		return errors.New("the rules' state is damaged, or of a later version")
	}
	s, err := readPages(bytes.NewReader(data[1:]))
	if err != nil {
		return fmt.Errorf("the rules' state is damaged: %w", err)
	}
	m.settings, m.entries, m.timers, m.bytes = s.Settings, make(map[entryID]*entry, len(s.Entries)), nil, 0
	clear(m.shares)
	slices.SortStableFunc(s.Entries, func(a, b *entry) int { return cmp.Compare(a.Changed, b.Changed) })
	for _, e := range s.Entries {
		twins := e.Seen
		e.Seen, e.index = nil, -1
		for _, s := range twins {
			e.see(s.Twin, s.Until)
		}
		e.due = e.nextDue()
		m.file(e)
	}
	return nil
}
