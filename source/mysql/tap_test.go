package mysql_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql"
)

// A tap reads a source one row at a time, and settles each.
type tap struct {
	t *testing.T
	*mysql.Source
}

type tapped struct {
	Op, Key, At string
	Row         json.RawMessage
}

func openTap(t *testing.T, cfg mysql.Config, state source.State) tap {
	t.Helper()
	src, err := mysql.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = src.Close() })
	if err := src.Open(t.Context(), state); err != nil {
		t.Fatal(err)
	}
	return tap{t, src}
}

func polling(db *mysqltest.Server, table string) mysql.Config {
	return mysql.Config{DSN: db.DSN(), Tables: []string{table}, Mode: mysql.Poll, ChangedAt: "at", Interval: 10 * time.Millisecond}
}

func (p tap) within(patience time.Duration) (row tapped, ok bool) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	var m [1]source.Message
	if n, err := p.Read(ctx, m[:]); n == 0 {
		if ctx.Err() == nil {
			p.t.Fatal(err)
		}
		return row, false
	}
	if err := json.Unmarshal(m[0].Data, &row); err != nil {
		p.t.Fatalf("%s: %v", m[0].Data, err)
	}
	if err := p.Ack(p.t.Context(), []source.Result{{Message: m[0]}}); err != nil {
		p.t.Fatal(err)
	}
	return row, true
}

func (p tap) next() tapped {
	p.t.Helper()
	row, ok := p.within(30 * time.Second)
	if !ok {
		p.t.Fatal("no row came")
	}
	return row
}

// only wants rows with these keys, and then several polls' worth of silence.
func (p tap) only(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		if row := p.next(); row.Key != key {
			p.t.Fatalf("read %s, want the row with key %s", row.Row, key)
		}
	}
	if row, ok := p.within(100 * time.Millisecond); ok {
		p.t.Fatalf("read %s after %v, want nothing", row.Row, keys)
	}
}
