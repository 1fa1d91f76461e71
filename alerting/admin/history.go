package admin

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
)

// outcomes are in the order in which they can befall one delivery.
var outcomes = [...]alerting.Outcome{
	alerting.Unmatched, alerting.Expired, alerting.Silenced, alerting.Duplicate, alerting.Throttled, alerting.Digested,
	alerting.Taken, alerting.Failed, alerting.Stored, alerting.Delivered, alerting.Dead,
}

// How much is kept of a record's texts.
const (
	nameBytes   = 256
	errorBytes  = 1024
	headerBytes = 2048 // of all together

	// recordBytes is more than a record takes, apart from its event.
	recordBytes = 64 + 7*nameBytes + errorBytes + headerBytes
)

// A history keeps an engine's recent records, each outcome by itself.
type history struct {
	cfg     Config
	shelves [len(outcomes)]shelf
}

// A shelf holds records as bytes, so that it pins none of a source's buffers and gives
// the collector nothing to scan. When young is full, it takes old's place and memory.
type shelf struct {
	mu         sync.Mutex
	young, old []byte
	inYoung    int
	total      int64
}

func (h *history) Observe(r alerting.Record) { h.add(&r) }

func (h *history) add(r *alerting.Record) {
	i := slices.Index(outcomes[:], r.Outcome)
	if i < 0 {
		return
	}
	data := r.Data[:min(len(r.Data), h.cfg.EventBytes)]
	s, room, half := &h.shelves[i], recordBytes+len(data), h.cfg.HistoryBytes/2
	s.mu.Lock()
	if s.inYoung == h.cfg.HistoryRecords/2 || len(s.young)+room > half {
		s.young, s.old, s.inYoung = s.old[:0], s.young, 0
	}
	if need := len(s.young) + room; need > cap(s.young) { // append would overshoot the bound
		s.young = append(make([]byte, 0, min(2*need, half)), s.young...)
	}
	s.young = appendRecord(s.young, r, data)
	s.inYoung++
	s.total++
	s.mu.Unlock()
}

func appendRecord(b []byte, r *alerting.Record, data []byte) []byte {
	for _, n := range [...]int64{r.Time.UnixNano(), int64(r.Took), int64(r.Attempt), int64(len(r.Data))} {
		b = binary.LittleEndian.AppendUint64(b, uint64(n)) //nolint:gosec // read back as signed
	}
	b = appendText(b, r.Source, nameBytes)
	b = appendText(b, r.EventID, nameBytes)
	b = appendText(b, r.Stream, nameBytes)
	b = appendText(b, r.Rule, nameBytes)
	b = appendText(b, r.Sink, nameBytes)
	b = appendText(b, r.Host, nameBytes)
	b = appendText(b, string(r.Reason), nameBytes)
	b = appendText(b, r.Error, errorBytes)
	b = append(appendLength(b, len(data)), data...)

	fit := 0
	for size := 0; fit < len(r.Headers); fit++ {
		if size += 4 + len(r.Headers[fit].Name) + len(r.Headers[fit].Value); size > headerBytes {
			break
		}
	}
	b = appendLength(appendLength(b, fit), min(1, len(r.Headers)-fit))
	for _, f := range r.Headers[:fit] {
		b = appendText(appendText(b, f.Name, headerBytes), f.Value, headerBytes)
	}
	return b
}

func appendLength(b []byte, n int) []byte {
	return binary.LittleEndian.AppendUint16(b, uint16(n)) //nolint:gosec // every limit fits
}

func appendText(b []byte, text string, limit int) []byte {
	if text == "" {
		return append(b, 0, 0)
	}
	text = text[:min(len(text), limit)]
	return append(appendLength(b, len(text)), text...)
}

// A memory is a record as the history has it.
type memory struct {
	alerting.Record
	// size is the event's whole length.
	size       int
	headersCut bool
}

// recall returns the records of outcomes[i], oldest first, and how many there have ever been.
func (h *history) recall(i int) (kept []memory, total int64) {
	s := &h.shelves[i]
	s.mu.Lock()
	rest, total := unread(slices.Concat(s.old, s.young)), s.total
	s.mu.Unlock()
	for len(rest) > 0 {
		kept = append(kept, rest.record(outcomes[i]))
	}
	return kept, total
}

// unread is what is left of a copy of a shelf.
type unread []byte

func (u *unread) record(outcome alerting.Outcome) (m memory) {
	m.Outcome = outcome
	m.Time, m.Took, m.Attempt, m.size = time.Unix(0, u.number()), time.Duration(u.number()), int(u.number()), int(u.number())
	m.Source, m.EventID, m.Stream, m.Rule, m.Sink, m.Host = u.text(), u.text(), u.text(), u.text(), u.text(), u.text()
	m.Reason, m.Error, m.Data = store.Reason(u.text()), u.text(), u.take(u.length())
	m.Headers, m.headersCut = make(event.Fields, u.length()), u.length() > 0
	for i := range m.Headers {
		m.Headers[i] = event.Field{Name: u.text(), Value: u.text()}
	}
	return m
}

func (u *unread) take(n int) []byte {
	taken := (*u)[:n]
	*u = (*u)[n:]
	return taken
}

func (u *unread) number() int64 { return int64(binary.LittleEndian.Uint64(u.take(8))) } //nolint:gosec // was signed
func (u *unread) length() int   { return int(binary.LittleEndian.Uint16(u.take(2))) }
func (u *unread) text() string  { return string(u.take(u.length())) }
