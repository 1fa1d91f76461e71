// Package file reads events from a file, standard input or any [io.Reader].
//
// The input is JSON lines, an array, or values one after another in any layout.
// What cannot be read becomes a message whose error names the line, and reading
// goes on after it. The source keeps no position: each run starts at the top,
// and gives the same events the same IDs.
package file

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/source"
)

// Config says what to read.
type Config struct {
	// Path names the file, and "-" standard input.
	Path string `yaml:"path,omitempty"`
	// Reader is read instead if it is not nil, and is not closed.
	// Path then only names it in errors.
	Reader io.Reader `yaml:"-" validate:"-"`
}

// A Source reads one input to its end.
type Source struct {
	name   string
	reader io.Reader // nil for a file that the source opens

	mu      sync.Mutex
	log     *slog.Logger
	reading context.Context // that of the latest Open
	current *pass
	again   []source.Message // what a reload left unsettled
	closed  bool
}

// New returns a Source. It opens nothing yet.
func New(cfg Config) (*Source, error) {
	switch {
	case cfg.Path == "" && cfg.Reader == nil:
		return nil, check.Fieldf("path", `is required; "-" is standard input`)
	case cfg.Path == "-" && cfg.Reader == nil:
		cfg = Config{Path: "standard input", Reader: os.Stdin}
	}
	return &Source{name: cmp.Or(cfg.Path, "input"), reader: cfg.Reader, log: slog.Default(), reading: context.Background()}, nil
}

// Open implements [source.Opener]. A file that is not there is [source.Fatal].
// Opening a file again starts it over; a stream carries on. After a reload both carry
// on, from what was not settled.
func (s *Source) Open(ctx context.Context, state source.State) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = cmp.Or(state.Log, s.log)
	resuming := source.Resuming(s.reading)
	if s.reading = ctx; s.reader != nil || resuming {
		slices.SortStableFunc(s.again, func(a, b source.Message) int { return cmp.Compare(a.Handle, b.Handle) })
		return nil
	}
	info, err := os.Stat(s.name)
	switch {
	case err != nil:
		return source.Fatal(err)
	case info.IsDir():
		return source.Fatal(fmt.Errorf("%s is a directory, not a file of events", s.name))
	case info.Mode().IsRegular() && s.current != nil:
		s.current.stop()
		s.current, s.again = nil, nil
	}
	return nil
}

// Read implements [source.Source]. It returns [io.EOF] at the end of the input.
func (s *Source) Read(ctx context.Context, dst []source.Message) (int, error) {
	p := s.pass()
	if p == nil {
		return 0, io.EOF
	}
	if n := s.takeAgain(dst); n > 0 {
		return n, nil
	}
	if len(p.ready) == 0 {
		var more bool
		select {
		case p.ready, more = <-p.batches:
			if !more {
				return 0, p.err
			}
		case <-p.ctx.Done():
			return 0, io.EOF
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	n := copy(dst, p.ready)
	p.ready = p.ready[n:]
	return n, nil
}

func (s *Source) takeAgain(dst []source.Message) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := copy(dst, s.again)
	s.again = s.again[n:]
	return n
}

// Ack implements [source.Source]. There is no sender to tell about an event that
// was not settled, so the log says where to find it.
func (s *Source) Ack(_ context.Context, done []source.Result) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range done {
		if r := &done[i]; r.Err != nil && source.Resuming(s.reading) {
			s.again = append(s.again, r.Message)
		} else if r.Err != nil {
			s.warnUnsettled(r.Handle, r.Err)
		}
	}
	return nil
}

func (s *Source) warnUnsettled(line uint64, cause error) {
	s.log.Warn("an event was not settled; read the input again to deliver it", "file", s.name, "line", line, "error", cause)
}

// Close stops the reading. A stream cannot be interrupted, so one goroutine may
// stay in its Read until that returns.
func (s *Source) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.again {
		s.warnUnsettled(m.Handle, source.ErrClosed)
	}
	if s.closed, s.again = true, nil; s.current != nil {
		s.current.stop()
	}
	return nil
}

// pass returns the reading under way, which the first call starts, or nil after Close.
func (s *Source) pass() *pass {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	if s.current == nil {
		s.current = &pass{name: s.name, reader: s.reader, batches: make(chan []source.Message)}
		s.current.ctx, s.current.stop = context.WithCancel(context.Background())
		go s.current.run()
	}
	return s.current
}
