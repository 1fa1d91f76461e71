// Package file writes notifications to a file, standard output or any [io.Writer].
//
// Each body becomes one line: compact JSON, or a JSON string if it is other text.
package file

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/batch"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/compact"
	"github.com/tocsin/tocsin/sink"
)

// Config says where and how to write.
type Config struct {
	// Path names the file to add to, and "-" standard output. A new file, and any
	// directory that it needs, is for its owner alone.
	Path string `yaml:"path,omitempty"`
	// Array writes the lines as the elements of one JSON array.
	Array bool `yaml:"array,omitempty"`
	// Writer is written to instead of Path, and is not closed.
	Writer io.Writer `yaml:"-" validate:"-"`
}

const (
	// maxBatch is how many lines can share one sync to disk.
	maxBatch = 256
	// closeTimeout bounds the wait for a reader that has stopped reading.
	closeTimeout = 5 * time.Second
)

var errClosed = errors.New("the file sink is closed")

// A Sink writes lines. Concurrent calls share one write, and one sync to disk.
type Sink struct {
	cfg Config
	// lines takes nil as the request to close, so that only its flush touches the fields below.
	lines  *batch.Batcher[[]byte]
	stream *stream // nil for a regular file
	closed bool
}

// New returns a Sink. It creates no file until there is something to write.
func New(cfg Config) (*Sink, error) {
	switch {
	case cfg.Path == "" && cfg.Writer == nil:
		return nil, check.Fieldf("path", `is required; "-" is standard output`)
	case cfg.Path != "" && cfg.Writer != nil:
		return nil, check.Fieldf("path", "cannot be set together with Writer")
	case cfg.Path == "-":
		cfg.Writer = os.Stdout
	}
	s := &Sink{cfg: cfg}
	if cfg.Writer != nil {
		s.stream = newStream(cfg.Writer, cfg.Array)
	}
	s.lines = batch.New(maxBatch, s.flush)
	return s, nil
}

// Send implements [sink.Sink]. It returns nil once the line is written and, in
// a regular file, on disk.
func (s *Sink) Send(ctx context.Context, n sink.Notification) error {
	return s.lines.Do(ctx, line(n.Body))
}

// Preview implements [sink.Previewer].
func (*Sink) Preview(n sink.Notification) (sink.Notification, error) {
	return sink.Notification{
		IdempotencyKey: n.IdempotencyKey, Rule: n.Rule, OrderKey: n.OrderKey,
		Body: line(n.Body), ContentType: "application/json",
	}, nil
}

// Traits implements [sink.Describer]. A terminal or pipe has no sync to share,
// so it takes one line at a time, which keeps them in order.
func (s *Sink) Traits() sink.Traits {
	if s.cfg.Writer != nil && regularFile(s.cfg.Writer) == nil {
		return sink.Traits{Concurrency: 1}
	}
	return sink.Traits{Concurrency: maxBatch}
}

// Close ends the array on a stream. A file is complete after every write.
func (s *Sink) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return s.lines.Do(ctx, nil)
}

func line(body []byte) []byte {
	text := string(body)
	// A body that wraps an event can be past the limits on one.
	if _, err := event.OfJSON(text); err != nil && !json.Valid(body) {
		return event.AppendQuoted(nil, text)
	}
	return compact.Append(make([]byte, 0, len(text)), text)
}

func (s *Sink) flush(_ context.Context, lines [][]byte, errs []error) error {
	open := 0
	for !s.closed && open < len(lines) && lines[open] != nil {
		open++
	}
	var err error
	if open > 0 {
		err = s.write(lines[:open])
	}
	for i, line := range lines {
		switch {
		case i < open:
			errs[i] = err
		case line != nil:
			errs[i] = errClosed
		case !s.closed && s.stream != nil:
			s.closed, errs[i] = true, s.stream.close()
		default:
			s.closed = true
		}
	}
	return nil
}

func (s *Sink) write(lines [][]byte) error {
	if s.stream == nil {
		if info, err := os.Stat(s.cfg.Path); err != nil || info.Mode().IsRegular() {
			return addToFile(s.cfg.Path, lines, s.cfg.Array)
		}
		device, err := os.OpenFile(s.cfg.Path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		s.stream = newStream(device, s.cfg.Array)
		s.stream.owned = device
	}
	return s.stream.write(lines)
}
