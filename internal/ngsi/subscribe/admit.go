package subscribe

import (
	"crypto/subtle"
	"strings"
)

const (
	keyParameter = "tocsin="
	keyLength    = 26
)

// A Verdict says what to do with a notification.
type Verdict int

// The verdicts.
const (
	Unknown Verdict = iota // refuse it: its subscription is not a wanted one
	Accept                 // make its events
	Twin                   // answer as for success, but its events are made already
)

// keyIn returns the key in a query or URL. It goes by length, not by separators,
// since Orion-LD appends a query of its own to the URL that it was given.
func keyIn(text string) string {
	_, key, _ := strings.Cut(text, keyParameter)
	return key[:min(len(key), keyLength)]
}

// find returns the slot of a notification. Ids are unique only within a provider,
// so the key decides where there is one.
func (m *Manager) find(id, query string) *slot {
	key := keyIn(query)
	for _, s := range m.slots {
		if key == "" && s.knows(id) || subtle.ConstantTimeCompare([]byte(key), []byte(s.Key)) == 1 {
			return s
		}
	}
	return nil
}

// Owns reports whether a notification, given by its subscription id and the query
// of its URL, is for m to judge. Either may be empty.
func (m *Manager) Owns(id, query string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.find(id, query) != nil
}

// Admit judges a notification, and has its subscription ended if that is a stray
// of m's. It calls digest, for a hash of the events, only while two subscriptions
// may be reporting the same changes. It keeps none of its arguments.
func (m *Manager) Admit(id, query string, digest func() uint64) Verdict {
	m.mu.RLock()
	s := m.find(id, query)
	usual := s != nil && id != "" && id == s.ID && !s.overlap.active()
	m.mu.RUnlock()
	switch {
	case usual:
		return Accept
	case s == nil || !isID(id):
		return Unknown
	}

	sum := digest()
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.addStray(id) {
		s.rouse()
	}
	if s.retired() {
		return Unknown
	}
	if s.ID == "" && !s.overlap.active() { // its reply was lost, and there may be more like it
		s.overlap.begin()
		s.overlap.windDown()
	}
	switch {
	case s.overlap.active() && s.overlap.repeats(id, sum):
		return Twin
	case s.overlap.active() || id == s.ID:
		return Accept
	default:
		return Unknown
	}
}
