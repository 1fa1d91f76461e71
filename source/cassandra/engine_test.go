package cassandra_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/internal/reloadtest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/cassandra"
)

func TestTwoEnginesOnOneStoreDoNotBothSend(t *testing.T) {
	const rows = 20
	tb, shared := newTable(t, cassandra.Columns), memory.NewShared()
	var out sinktest.Recorder
	resume := out.Stall() // keeps the rows in the table, for a second poller to find
	for i := range rows {
		tb.say(fmt.Sprint(i), fmt.Sprint(i))
	}
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	ended := make(chan error, 2)
	var engines []*alerting.Engine
	for _, name := range []string{"a", "b"} {
		src, err := cassandra.New(tb.cfg)
		must(t, err)
		engine, err := alerting.New(alerting.Config{
			Store: shared, Instance: name, Logger: slog.New(slog.DiscardHandler),
			Sources: map[string]source.Source{"table": src},
			Sinks:   map[string]sink.Sink{"out": &out},
			Rules:   []alerting.Rule{{From: "plain:1.0.0", Send: []alerting.Action{{To: "out"}}}},
		})
		must(t, err)
		engines = append(engines, engine)
		go func() { ended <- engine.Run(ctx) }()
	}
	time.Sleep(30 * tb.cfg.Period)
	resume()
	must(t, out.Wait(ctx, rows))
	for !tb.isEmpty() && ctx.Err() == nil {
		time.Sleep(tb.cfg.Period)
	}
	stop()
	must(t, <-ended)
	must(t, <-ended)
	tb.wantEmpty()
	a, b := engines[0].Stats().Read, engines[1].Stats().Read
	if sent := len(out.Delivered()); sent != rows || a+b != rows || a*b != 0 {
		t.Errorf("the engines read %d and %d, and sent %d; want one to read and send %d", a, b, sent, rows)
	}
}

func TestReloadsThatPauseLoseAndRepeatNothing(t *testing.T) {
	const rows = 400
	inBothLayouts(t, func(t *testing.T, tb *table) {
		for i := range rows {
			tb.say(fmt.Sprint(i), fmt.Sprint(i))
		}
		src, err := cassandra.New(tb.cfg)
		must(t, err)
		reloadtest.Run(t, src, "plain:1.0.0", rows, tb.isEmpty)
	})
}
