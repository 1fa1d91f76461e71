package mysql_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql"
	"github.com/tocsin/tocsin/source/sourcetest"
)

const patience = 30 * time.Second

// A tail drives a source as the engine would.
type tail struct {
	*mysql.Source
	t     testing.TB
	state source.State
}

// newTail makes a source, on the given server unless cfg has a DSN, and does not open it.
func newTail(t testing.TB, db *mysqltest.Server, cfg mysql.Config) *tail {
	t.Helper()
	if cfg.DSN == "" {
		cfg.DSN = db.DSN()
	}
	src, err := mysql.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = src.Close() })
	return &tail{src, t, sourcetest.NewState(t)}
}

// tailTable creates a table of an id and a v, and opens a source on it.
func tailTable(t testing.TB, db *mysqltest.Server, table string, cfg mysql.Config) *tail {
	t.Helper()
	db.Exec("CREATE TABLE " + table + " (id INT PRIMARY KEY, v TEXT)")
	cfg.Tables = []string{table}
	return newTail(t, db, cfg).open()
}

// open also serves as a restart: nothing but the saved position outlasts it.
func (s *tail) open() *tail {
	s.t.Helper()
	if err := s.Open(s.t.Context(), s.state); err != nil {
		s.t.Fatal(err)
	}
	return s
}

// next returns n messages, trying again after all but fatal errors.
func (s *tail) next(n int) []source.Message {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	messages := make([]source.Message, n)
	for have := 0; have < n; {
		got, err := s.Read(ctx, messages[have:])
		have += got
		if source.IsFatal(err) || ctx.Err() != nil {
			s.t.Fatalf("after %d of %d messages: %v", have, n, err)
		} else if err != nil {
			s.t.Log(err)
			time.Sleep(20 * time.Millisecond)
		}
	}
	return messages
}

// failure returns the error of a Read that must have nothing else to give.
func (s *tail) failure(within time.Duration) error {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), within)
	defer cancel()
	dst := make([]source.Message, 1)
	n, err := s.Read(ctx, dst)
	if n > 0 {
		s.t.Fatalf("got %s, want nothing", dst[0].Data)
	}
	return err
}

// expect reads messages, each of which must have the given op, key and row.
func (s *tail) expect(want ...string) []source.Message {
	s.t.Helper()
	messages := s.next(len(want))
	var got []string
	for _, m := range messages {
		var c struct {
			Op, Key string
			Row     json.RawMessage
		}
		if err := json.Unmarshal(m.Data, &c); err != nil || m.Err != nil {
			s.t.Fatalf("%s: %v, %v", m.Data, err, m.Err)
		}
		got = append(got, fmt.Sprintf("%s %s %s", c.Op, c.Key, c.Row))
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("got  %q\nwant %q", got, want)
	}
	return messages
}

func (s *tail) ack(outcome error, messages ...source.Message) {
	s.t.Helper()
	done := make([]source.Result, len(messages))
	for i, m := range messages {
		done[i] = source.Result{Message: m, Err: outcome}
	}
	if err := s.Ack(s.t.Context(), done); err != nil {
		s.t.Fatal(err)
	}
}

func (s *tail) saved() string {
	s.t.Helper()
	data, err := s.state.Position.Load(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return string(data)
}
