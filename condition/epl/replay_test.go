package epl_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/event"
)

// play takes a [step] for each input, and then one to the second until.
func play(t *testing.T, run *epl.Run, inputs []string, until int64) (summaries []string) {
	for _, in := range append(slices.Clone(inputs), fmt.Sprint(until)) {
		_, rows := step(t, run, in)
		summaries = append(summaries, rows...)
	}
	return summaries
}

// Do not edit the statements or the past: the fixture was saved from them.
var (
	fixtureStatements = statements(
		"create variable long seen = 0",
		"on A set seen = seen + 1",
		"create window W#time(1 min)#unique(k) (k string, v int)",
		"insert into W select k, v from A",
		"insert into Out select 'window' as what, k, sum(v) + seen as n from W group by k",
		"insert into Out select 'rate' as what, k, count(distinct v) as n from A#time(30 sec) group by k output last every 10 sec",
		"insert into Out select 'batch' as what, max(k) as k, cast(median(v) + stddev(v), long) as n from A#time_batch(20 sec)",
		"insert into Out select 'prev' as what, k, cast(prev(v) + prior(2, v), long) as n from A#groupwin(k)#length(2)",
		"insert into Out select 'join' as what, a.k as k, cast(a.v, long) as n from A#length(3) a, B#keepall b where a.k = b.k",
		"insert into Out select 'subquery' as what, k, (select count(*) from A#keepall a where a.k = b.k) as n from B b",
		"insert into Out select 'pattern' as what, a.k as k, cast(a.v, long) as n from pattern [every a=A -> (timer:interval(15 sec) and not B(k = a.k))]",
		"insert into Out select 'run' as what, k, n from A match_recognize (partition by k measures D.k as k, count(U.v) as n pattern (U+ D) define D as D.v < prev(D.v))")
	fixturePast   = []string{"1 A a 1", "2 A b 2", "3 A a 3", "4 A a 5"}
	fixtureFuture = []string{"6 A a 4", "7 B b 0", "12 A b 9"}
)

func TestAVersion1SnapshotStillLoads(t *testing.T) {
	program := must(epl.New(epl.Config{
		Streams:    []epl.Stream{{Name: "A", Fields: []epl.Field{{Name: "k", Type: "string"}, {Name: "v", Type: "int"}}}},
		Statements: fixtureStatements,
	}))(t)
	live := must(program.Start(time.Unix(0, 0)))(t)
	play(t, live, fixturePast, 5)
	resumed := must(program.Resume(time.Unix(5, 0), must(os.ReadFile("testdata/snapshot-v1.bin"))(t)))(t)
	got, want := play(t, resumed, fixtureFuture, 100), play(t, live, fixtureFuture, 100)
	if !slices.Equal(got, want) || len(want) == 0 {
		t.Errorf(" got %s\nwant %s", strings.Join(got, "; "), strings.Join(want, "; "))
	}
}

func TestAnEditKeepsTheStateOfWhatIsUnchanged(t *testing.T) {
	const total = "insert into Out select 'sum' as what, cast(sum(v), long) as n from A"
	before := must(epl.New(epl.Config{Statements: statements(total, "insert into Out select 'count' as what, count(*) as n from A")}))(t)
	after := must(epl.New(epl.Config{Statements: statements("insert into Out select 'count' as what, count(v) as n from A", total)}))(t)
	run := must(before.Start(time.Unix(0, 0)))(t)
	play(t, run, []string{"1 A a 5"}, 1)
	got := play(t, restart(t, after, run, time.Unix(2, 0)), []string{"3 A a 2"}, 3)
	if want := []string{"3 count 1", "3 sum 7"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A backlog comes all at once, so only the events' own times can give the rows of the case.
func TestCasesAsABacklog(t *testing.T) {
	eachCase(t, func(t *testing.T, c esperCase) {
		cfg := c.config(t)
		for i := range cfg.Streams {
			cfg.Streams[i].Time = "@time"
			// This puts Mark on the same clock, so that it can say when the case starts and ends.
			cfg.Statements = append(cfg.Statements, statements("select 1 as one from pattern [Mark -> "+cfg.Streams[i].Name+"]")...)
		}
		cfg.Streams = append(cfg.Streams, epl.Stream{Name: "Mark", Time: "@time"})
		program := must(epl.New(cfg))(t)
		now := time.UnixMilli(c.Until).Add(24 * time.Hour)
		run := must(program.Start(now))(t)
		var got []caseEvent
		for _, in := range slices.Concat([]caseEvent{{0, "Mark", []byte("{}")}}, c.Input, []caseEvent{{c.Until, "Mark", []byte("{}")}}) {
			data := fmt.Appendf(nil, `{"@time": %q`, time.UnixMilli(in.At).UTC().Format(time.RFC3339Nano))
			for name, v := range must(event.OfJSON(string(in.Event)))(t).Members() {
				data = fmt.Appendf(data, ", %q: %s", name, v)
			}
			if slices.Contains(program.Inputs(), in.Type) {
				got = append(got, c.watched(t)(run.Send(now, in.Type, append(data, '}')))...)
			}
		}
		for i := range c.Expect {
			c.Expect[i].At = now.UnixMilli()
		}
		c.compare(t, program, got)
	})
}

func TestTheClockOfEventsOwnTimes(t *testing.T) {
	program := must(epl.New(epl.Config{
		Streams:    []epl.Stream{{Name: "A", Time: "v"}},
		Statements: statements("insert into Out select count(*) as n, current_timestamp / 1000 as clock from A#time(10 sec)"),
	}))(t)
	expect := func(got []string, want ...string) {
		t.Helper()
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	run := must(program.Start(time.Unix(1000, 0)))(t)
	// The second event is late, and counts as coming with the first.
	expect(play(t, run, []string{"1000 A a 100", "1000 A a 50", "1000 A a 105"}, 1000), "1000 1 100", "1000 2 100", "1000 3 105")
	for _, unusable := range []string{`{}`, `{"v": "noon"}`, `{"v": "2100-01-01T00:00:00Z"}`} {
		if rows, err := run.Send(time.Unix(1000, 0), "A", []byte(unusable)); err == nil || len(rows) > 0 {
			t.Errorf("%s gave %s and %v", unusable, rows, err)
		}
	}
	// No time passes while it is stopped, nor for two seconds of silence.
	expect(play(t, restart(t, program, run, time.Unix(5000, 0)), nil, 6000), "5007 1 110", "5012 0 115")
}
