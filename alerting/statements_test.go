package alerting_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
)

func statements(tb testing.TB, streams []epl.Stream, texts ...string) condition.Program {
	tb.Helper()
	cfg := epl.Config{Streams: streams}
	for _, text := range texts {
		cfg.Statements = append(cfg.Statements, epl.Statement{Text: text})
	}
	program, err := epl.New(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	return program
}

// watching feeds the statements the stream Check, and sends what they insert into Out.
func (b *bench) watching(out *sinktest.Recorder, rule alerting.Rule, texts ...string) *running {
	rule.From = "Out"
	return b.startWith(alerting.Config{
		Streams:    []alerting.Stream{{Name: "Check", From: "in"}},
		Statements: statements(b, []epl.Stream{{Name: "Check", Fields: []epl.Field{{Name: "host", Type: "string"}, {Name: "n", Type: "int"}}}}, texts...),
		Sinks:      sinks{"out": out}, Rules: []alerting.Rule{rule},
	})
}

const (
	counting = "insert into Out select host, count(*) as n from Check.win:time(1 min) group by host having count(*) >= 3"
	silent   = "insert into Out select a.host as host, 0L as n from pattern [every a=Check -> (timer:interval(30 sec) and not Check(host = a.host))]"
)

func TestWindowOutlastsRestartsRedeliveriesAndEditsOfOtherStatements(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		for i := range 3 {
			e := b.watching(&out, says("{{host}} {{n}}", to("out")), fmt.Sprintf("insert into Other select n + %d as m from Check", i), counting)
			b.each(`{"host":"a"}`)
			want(b, "redelivered", e.Stats().Redelivered, int64(i))
			want(b, "stop", e.stop(), nil)
			b.change(func() { b.acked, b.next = make([]bool, i+1), 0 })
		}
		wantAll(b, "delivered", out.Bodies(), "a 3")
	})
}

func TestTimerThatCameDueWhileStoppedFiresOnce(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		for round := range 3 {
			e := b.watching(&out, says("{{host}} is silent", to("out")), silent)
			if pass(moment); round == 0 {
				b.each(`{"host":"a"}`)
			}
			want(b, "stop", e.stop(), nil)
			pass(time.Hour)
		}
		wantAll(b, "delivered", out.Bodies(), "a is silent")
	})
}

func TestStatementsFeedRulesThatRemember(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.publishN(10, `,"host":"a"`)
		b.end()
		want(b, "run", b.watching(&out, says("{{@alert.count}} rows, the last {{n}}", digested()), counting).wait(), nil)
		wantAll(b, "delivered", out.Bodies(), "8 rows, the last 10")
	})
}

func TestEventThatAStatementRefusesIsADeadLetter(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.watching(&out, says("{{n}}", to("out")), "insert into Out select n from Check")
		b.each(`{"n":"many"}`, `{"n":"2"}`)
		wantAll(b, "delivered", out.Bodies(), "2")
		for range 2 {
			d := b.onlyDeadLetter(store.RuleFailed)
			want(b, d.Error, strings.Contains(d.Error, "many") && string(d.Data) == `{"n":"many"}`, true)
			b.replay(dead.Options{})
		}
	})
}

func TestNewReportsStreamsThatStatementsCannotRead(t *testing.T) {
	_, err := alerting.New(alerting.Config{
		Store: memory.New(), Sources: map[string]source.Source{"Check": source.NewPush()},
		Streams:    []alerting.Stream{{Name: "Again", From: "Out"}},
		Statements: statements(t, nil, "insert into Out select n from Again", "insert into More select n from Chek"),
	})
	want(t, "error", fmt.Sprint(err), `statements: cannot read "Again", which steps derive from the statements' own output; let a statement do those steps
statements: there is no source or stream named "Chek"; did you mean "Check"?`)
}

// readings is a source of so many temperatures, each with an ID.
type readings struct {
	events      [][]byte
	read, total int
}

func (r *readings) Read(_ context.Context, dst []source.Message) (n int, err error) {
	for ; n < len(dst) && r.read < r.total; n, r.read = n+1, r.read+1 {
		dst[n] = source.Message{ID: strconv.Itoa(r.read), Data: r.events[r.read%len(r.events)]}
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (*readings) Ack(context.Context, []source.Result) error { return nil }

// BenchmarkDurableFloorAverage acknowledges each event only once it is in the embedded store.
func BenchmarkDurableFloorAverage(b *testing.B) {
	db, err := bolt.Open(bolt.Config{Path: filepath.Join(b.TempDir(), "store.db")})
	want(b, "open", err, nil)
	defer db.Close()
	in := &readings{total: b.N}
	for i := range 10_000 {
		in.events = append(in.events, fmt.Appendf(nil, `{"id":"Room%d","temperature":%d.5,"floor":"Floor%d"}`, i, 15+i%13, i%1000))
	}
	room := epl.Stream{Name: "Room", Fields: []epl.Field{{Name: "id", Type: "string"}, {Name: "temperature", Type: "double"}, {Name: "floor", Type: "string"}}}
	engine, err := alerting.New(alerting.Config{
		Store: db, Sources: map[string]source.Source{"Room": in}, Logger: slog.New(slog.DiscardHandler),
		Statements: statements(b, []epl.Stream{room}, "insert into Floor select floor as id, avg(temperature) as temperature from Room.win:time(1 sec) group by floor output last every 1 sec"),
		Sinks:      sinks{"out": new(sinktest.Recorder)}, Rules: []alerting.Rule{{From: "Floor", Send: []alerting.Action{{To: "out"}}}},
	})
	want(b, "New", err, nil)
	b.ResetTimer()
	want(b, "run", engine.Run(b.Context()), nil)
	want(b, "dead letters", engine.Stats().Dead, 0)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
}
