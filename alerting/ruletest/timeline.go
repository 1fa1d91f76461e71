package ruletest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/stage"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/source"
)

// Limits on one test.
const (
	maxEvents = 1_000_000
	maxSpan   = 100 * 365 * 24 * time.Hour
)

var (
	errTooMany = fmt.Errorf("takes the test past the limit of %d events", maxEvents)
	errTooLong = errors.New("takes the test past the limit of 100 years")
)

// A timeline is a case's events, checked and ready to be made.
type timeline struct {
	start  time.Time
	series []series
	events int
	// last is when the last event comes.
	last time.Duration
}

// A series is what one [Event] stands for.
type series struct {
	entrance stage.Entrance
	text     pattern
	file     []source.Message // in place of text
	headers  map[string]pattern

	first, every time.Duration
	length       int
}

// An arrival is one event.
type arrival struct {
	// number counts from 1, and origin is the index of its [Event].
	number, origin int
	at             time.Duration
	entrance       stage.Entrance
	message        source.Message
}

func (l *timeline) add(e Event, subject *subject) error {
	s := series{first: l.last + min(e.After, maxSpan+1), every: e.Every, headers: map[string]pattern{}}
	errs := []error{s.read(e)}
	for name, value := range e.Headers {
		var err error
		s.headers[name], err = parsePattern(value)
		errs = append(errs, check.Under("headers."+name, err))
	}
	entrance, err := subject.entrance(e.From)
	s.entrance, errs = entrance, append(errs, check.Under("from", err))

	if e.At != nil {
		if s.first = *e.At; e.After != 0 {
			errs = append(errs, check.Fieldf("after", "cannot be set together with at"))
		} else if s.first >= 0 && s.first < l.last {
			errs = append(errs, check.Fieldf("at", "is earlier than the event before, which comes at %s", short(l.last)))
		}
	}
	if e.Every != 0 && e.Repeat == 0 && e.File == "" {
		errs = append(errs, check.Fieldf("every", "needs repeat or file"))
	}
	switch s.length = max(1, len(s.file)) * min(max(1, e.Repeat), maxEvents+1); {
	case l.events+s.length > maxEvents:
		errs = append(errs, errTooMany)
	case s.first > maxSpan || s.every > (maxSpan-s.first)/time.Duration(s.length):
		errs = append(errs, errTooLong)
	default:
		l.series, l.events = append(l.series, s), l.events+s.length
		l.last = max(l.last, s.first+s.every*time.Duration(s.length-1))
	}
	return errors.Join(errs...)
}

func (s *series) read(e Event) (err error) {
	switch {
	case (e.JSON == "") == (e.File == ""):
		return errors.New("needs exactly one of event, json and file")
	case e.File == "":
		s.text, err = parsePattern(e.JSON)
		return check.Under("json", err)
	}
	err = stage.EachEvent(context.Background(), e.File, func(number int, m source.Message) error {
		if s.file = append(s.file, m); number > maxEvents {
			return errTooMany
		}
		return nil
	})
	if err == nil && s.file == nil {
		err = errors.New("holds no events")
	}
	return check.Under("file", err)
}

func (l *timeline) arrivals() iter.Seq[arrival] {
	return func(yield func(arrival) bool) {
		number := 0
		for origin, s := range l.series {
			for i := range s.length {
				number++
				at := s.first + s.every*time.Duration(i)
				m := s.message(i, l.start.Add(at))
				m.ID = strconv.Itoa(number)
				if !yield(arrival{number, origin, at, s.entrance, m}) {
					return
				}
			}
		}
	}
}

func (s *series) message(i int, now time.Time) (m source.Message) {
	if s.file != nil {
		m.Data, m.Err = s.file[i%len(s.file)].Data, s.file[i%len(s.file)].Err
	} else {
		m.Data = s.text.fill(now, i+1)
	}
	for _, name := range slices.Sorted(maps.Keys(s.headers)) {
		m.Headers = append(m.Headers, event.Field{Name: name, Value: string(s.headers[name].fill(now, i+1))})
	}
	return m
}
