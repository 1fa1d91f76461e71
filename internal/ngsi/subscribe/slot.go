package subscribe

import (
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
)

const (
	maxStrays   = 64
	maxIDLength = 512
)

// A slot is the place of one subscription, which several ids may fill in turn.
type slot struct {
	want     *Want // nil if it was retired when it was loaded
	provider ngsi.Endpoint
	wake     chan struct{}

	// The Manager's lock guards these.
	record
	previous string // the id before this one
	overlap  overlap

	// These belong to the goroutine that tends it.
	due       time.Time // for the next request
	replaceAt time.Time // if it cannot be renewed; zero until the provider has confirmed it
	failures  int
}

func newSlot(r record, want *Want, provider ngsi.Endpoint) *slot {
	return &slot{record: r, want: want, provider: provider, wake: make(chan struct{}, 1)}
}

func (s *slot) retired() bool { return s.Want == "" }

// retire marks all that s has for ending, which is tried until it must have expired.
func (s *slot) retire(asked time.Duration) {
	if s.retired() {
		return
	}
	s.Want, s.Until = "", time.Now().Add(max(asked, time.Duration(s.Seconds)*time.Second)).UTC()
	s.hold("")
}

// hold makes id the subscription of s, and the one that it had a stray.
func (s *slot) hold(id string) {
	s.previous, s.ID = s.ID, id
	s.dropStray(id)
	s.addStray(s.previous)
}

// addStray reports whether id is news.
func (s *slot) addStray(id string) bool {
	if !isID(id) || id == s.ID || len(s.Strays) >= maxStrays || slices.Contains(s.Strays, id) {
		return false
	}
	s.Strays = append(s.Strays, strings.Clone(id))
	return true
}

func (s *slot) dropStray(id string) {
	s.Strays = slices.DeleteFunc(s.Strays, func(stray string) bool { return stray == id })
}

// forget drops an id that the provider no longer has for s.
func (s *slot) forget(id string) {
	s.dropStray(id)
	if s.ID == id {
		s.ID = ""
	}
}

func (s *slot) knows(id string) bool {
	return id != "" && (id == s.ID || id == s.previous || slices.Contains(s.Strays, id))
}

func (s *slot) rouse() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// isID reports whether text can be a subscription's id, and so a segment of a path.
func isID(text string) bool {
	return strings.Trim(text, "./") != "" && len(text) <= maxIDLength
}
