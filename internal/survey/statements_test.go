//go:build unix

package survey_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/condition/siddhi"
	"github.com/tocsin/tocsin/sink"
)

// In a statementKind's text, $W is the size of the window, in events and in
// milliseconds alike. A text with $N is repeated, and $N counts the copies.
type statementKind struct{ name, text string }

const latestReadings = "create window L#unique(k) as A; insert into L select * from A;"

var eplKinds = []statementKind{
	{"filter", "select k from A(v > 990)"},
	{"time", "select count(*) from A#time($W msec)"},
	{"length", "select count(*) from A#length($W)"},
	{"time_batch", "select k, v from A#time_batch($W msec)"},
	{"length_batch", "select sum(v) from A#length_batch($W)"},
	{"time_length_batch", "select sum(v) from A#time_length_batch($W msec, $W)"},
	{"ext_timed", "select sum(v) from A#ext_timed(n, $W msec)"},
	{"keepall", "select sum(v) from A#keepall"},
	{"unique", "select sum(v) from A#unique(k)"},
	{"firstunique", "select sum(v) from A#firstunique(k)"},
	{"lastevent", "select sum(v) from A#lastevent"},
	{"groupwin", "select k, avg(v) from A#groupwin(k)#length(5) group by k"},
	{"groupwin_time", "select k, avg(v) from A#groupwin(k)#time($W msec) group by k"},
	{"intersection", "select sum(v) from A#unique(k)#time($W msec)"},
	{"prev", "select prev($W - 1, v), prevtail(0, v), prevcount(v) from A#length($W)"},
	{"prev_unique", "select prior($W, v) from A#unique(k)"},
	{"sums", "select sum(v), avg(v), stddev(v) from A#length($W)"},
	{"extremes", "select min(v), max(v), min(n), max(n) from A#length($W)"},
	{"extremes_unique", "select min(v), max(v) from A#unique(k)"},
	{"median", "select median(v) from A#length($W)"},
	{"distinct", "select count(distinct k), sum(distinct v) from A#length($W)"},
	{"first_last", "select first(v), last(v) from A#length($W)"},
	{"first_last_unique", "select first(v), last(v) from A#unique(k)"},
	{"ever", "select countever(*), maxever(v), lastever(v) from A#length($W)"},
	{"having", "select k, count(*) from A#time($W msec) group by k having count(*) > 10"},
	{"output_every", "select k, v from A output every $W msec"},
	{"output_last", "select k, avg(v) from A#time($W msec) group by k output last every 10 msec"},
	{"output_first", "select k, avg(v) from A#time($W msec) group by k output first every $W msec"},
	{"output_all", "select k, avg(v) from A#time($W msec) group by k output all every $W events"},
	{"output_snapshot", "select k, avg(v) from A#time($W msec) group by k output snapshot every $W msec"},
	{"output_snapshot_total", "select avg(v) from A#time($W msec) output snapshot every 10 msec"},
	{"order_by", "select distinct k, v from A#length_batch($W) order by v desc limit 10"},
	{"join", "select a.k from A#length($W) a, B#length($W) b where a.k = b.k and a.v > b.v + 900"},
	{"join_outer", "select a.k from A#unique(k) a full outer join B#unique(k) b on a.k = b.k"},
	{"join_outer_where", "select a.k from A#unique(k) a left outer join B#unique(k) b on a.k = b.k where b.k is null"},
	{"join_three", "select a.k from A#unique(k) a, B#unique(k) b, A#unique(k) c where a.k = b.k and b.k = c.k"},
	{"join_range", "select b.k from B b unidirectional, A#length($W) a where a.n between b.n - 3 and b.n"},
	{"subquery_value", "select (select v from A#unique(k) a where a.k = b.k) from B b"},
	{"subquery_aggregate", "select k from B b where v > (select max(v) from A#length($W) a where a.k = b.k)"},
	{"subquery_in", "select k from B where k not in (select k from A#length($W))"},
	{"subquery_exists", "select k from B b where not exists (select * from A#length($W) a where a.k = b.k)"},
	{"subquery_range", "select k from B b where not exists (select * from A#length($W) a where a.v > b.v + 1000)"},
	{"named_query", latestReadings + "select avg(v) from L"},
	{"named_join", latestReadings + "select l.v from B b unidirectional, L l where l.k = b.k"},
	{"named_select", latestReadings + "on B b select l.v from L l where l.k = b.k"},
	{"named_total", latestReadings + "on B b select max(l.v) from L l"},
	{"named_delete", latestReadings + "on B b delete from L l where l.k = b.k"},
	{"named_update", "create window L#length($W) as A; insert into L select * from A; on B b update L l set v = b.v where l.k = b.k"},
	{"named_merge", "create window L#keepall as A; on A a merge L l where l.k = a.k when not matched then insert select k, v, n when matched then update set v = a.v"},
	{"variable", "create variable double top = 0; on B set top = v; select k from A(v > top)"},
	{"followed_by", "select a.k from pattern [every a=A -> B(k = a.k) where timer:within($W msec)]"},
	{"absence", "select a.k from pattern [every a=A -> (timer:interval($W msec) and not A(k = a.k))]"},
	{"every_distinct", "select a.k from pattern [every-distinct(a.k, $W msec) a=A]"},
	{"repeat", "select a.k from pattern [every a=A -> [3] b=B(k = a.k) where timer:within($W msec)]"},
	{"until", "select a.k from pattern [every a=A -> (b=A(k = a.k) until B(k = a.k))]"},
	{"until_long", "select b.k from pattern [every (a=A until b=B(n % $W = 1))]"},
	{"followed_by_range", "select a.k from pattern [every a=A -> B(v > a.v + 990) where timer:within($W msec)]"},
	{"recognize", "select * from A match_recognize (partition by k measures X.k as k pattern (X Y+ Z) define Y as Y.v > prev(Y.v), Z as Z.v < prev(Z.v))"},
	{"recognize_long", "select * from A match_recognize (measures X.k as k pattern (X Y+ Z) define X as X.n % $W = 2, Z as Z.n % $W = 0)"},
	{"many_equal", "select k from A(k = 'k$N', v > 990)"},
	{"many_where", "select k from A where k = 'k$N' and v > 990"},
	{"many_in", "select k from A(k in ('k$N', 'j$N'), v > 990)"},
	{"many_shared_first", "select k from A(v = 1, k = 'k$N')"},
	{"many_ranges", "select k from A(v > 999.$N)"},
	{"many_bands", "select k from A(v between $N and $N.001)"},
	{"many_windows", "select avg(v) from A(k = 'k$N')#time(1 sec)"},
	{"many_followers", "select a.k from pattern [every a=A(k = 'k$N') -> B(k = a.k) where timer:within(1 sec)]"},
	{"many_patterns", "select a.k from pattern [every a=A(k = 'k$N') -> B(k = 'k$N', v > a.v) where timer:within(1 sec)]"},
}

var siddhiKinds = []statementKind{
	{"filter", "from A[v > 990] select k insert into Out"},
	{"time", "from A#window.time($W) select k, max(v) as v group by k having v > 990 insert into Out"},
	{"length", "from A#window.length($W) select avg(v) as v, min(v) as least insert into Out"},
	{"timeBatch", "from A#window.timeBatch($W) select k, sum(v) as v group by k insert into Out"},
	{"lengthBatch", "from A#window.lengthBatch($W) select k, count() as n group by k insert into Out"},
	{"expired", "from A#window.time($W) select k insert expired events into Out"},
	{"output_last", "from A select k, sum(v) as v group by k output last every 10 events insert into Out"},
	{"join", "from A#window.length($W) as a join B#window.length($W) as b on a.k == b.k and a.v > b.v + 900 select a.k insert into Out"},
	{"pattern", "from every a = A -> b = B[k == a.k] within $W select a.k insert into Out"},
	{"many_equal", "from A[k == 'k$N' and v > 990] select k insert into Out"},
}

// BenchmarkStatement gives the cost of an event, from JSON, with 200 keys, a window of 1,000
// and 100 statements, and with ten times each. Run it with -benchtime 20000x.
func BenchmarkStatement(b *testing.B) {
	scales := []int{1, 10}
	if os.Getenv("TOCSIN_LARGE") == "1" {
		scales = append(scales, 100)
	}
	survey := func(language string, kinds []statementKind, compile func(epl.Config) (*epl.Program, error)) {
		for _, kind := range kinds {
			for _, scale := range scales {
				b.Run(fmt.Sprintf("%s/%s/x%d", language, kind.name, scale), func(b *testing.B) {
					program, err := compile(kind.config(scale))
					if err != nil {
						b.Fatal(err)
					}
					feed := newStatementFeed(b, program, 200*scale)
					feed.send(2000 * scale)
					b.ReportAllocs()
					cpu := driverCPU()
					for b.Loop() {
						feed.send(1)
					}
					b.ReportMetric(float64(driverCPU()-cpu)/float64(b.N), "cpu-ns/op")
				})
			}
		}
	}
	survey("epl", eplKinds, epl.New)
	survey("siddhi", siddhiKinds, siddhi.New)
}

// BenchmarkStatementSnapshot gives the time for which a snapshot holds up the stream. Run it with -benchtime 3x.
func BenchmarkStatementSnapshot(b *testing.B) {
	for _, kind := range []statementKind{
		{"average", "select k, avg(v) from A#time($W msec) group by k"},
		{"median", "select median(v) from A#time($W msec)"},
		{"join", "select a.k from A#time($W msec) a, B#time($W msec) b where a.n = b.n"},
		{"pattern", "select a.k from pattern [every a=A -> B(n = a.n) where timer:within($W msec)]"},
	} {
		for _, scale := range []int{50, 500} {
			b.Run(fmt.Sprintf("%s/window=%d", kind.name, 1000*scale), func(b *testing.B) {
				program, err := epl.New(kind.config(scale))
				if err != nil {
					b.Fatal(err)
				}
				feed := newStatementFeed(b, program, 10*scale)
				feed.send(1000 * scale)
				b.ReportAllocs()
				cpu := driverCPU()
				var snapshot []byte
				for b.Loop() {
					if snapshot, err = feed.machine.Snapshot(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(driverCPU()-cpu)/float64(b.N), "cpu-ns/op")
				b.ReportMetric(float64(len(snapshot)), "snapshot-B")
			})
		}
	}
}

// BenchmarkStatementInEngine logs each event, and the row that it gives, while the window
// and its snapshots grow. Run it with -benchtime 1x.
func BenchmarkStatementInEngine(b *testing.B) {
	for _, events := range []int{30_000, 300_000} {
		b.Run(fmt.Sprint("events=", events), func(b *testing.B) {
			program, err := epl.New(epl.Config{Statements: []epl.Statement{{
				Text: "insert into Out select id, avg(level) as level from `in`#time(1 hour) group by id",
			}}})
			driverMust(b, err)
			in := &routerEvents{event: driverLoads[0].event(), left: events}
			driverRun{in: in, statements: program, stream: "Out", out: sink.Func(driverDiscard)}.measure(b, events)
		})
	}
}

func (kind statementKind) config(scale int) (cfg epl.Config) {
	fields := []epl.Field{{Name: "k", Type: "string"}, {Name: "v", Type: "double"}, {Name: "n", Type: "long"}}
	cfg.Streams = []epl.Stream{{Name: "A", Fields: fields}, {Name: "B", Fields: fields}}
	copies := 1
	if strings.Contains(kind.text, "$N") {
		copies = 100 * scale
	}
	for i := range copies {
		text := strings.NewReplacer("$W", strconv.Itoa(1000*scale), "$N", strconv.Itoa(i)).Replace(kind.text)
		for part := range strings.SplitSeq(text, ";") {
			cfg.Statements = append(cfg.Statements, epl.Statement{Text: part})
		}
	}
	return cfg
}

// A statementFeed sends an event each virtual millisecond, to A and B in turn if both are read.
type statementFeed struct {
	b       *testing.B
	machine condition.Machine
	streams []string
	random  *rand.Rand
	keys    int
	sent    int64
	event   []byte
}

func newStatementFeed(b *testing.B, program *epl.Program, keys int) *statementFeed {
	return &statementFeed{b: b, machine: program.NewMachine(), streams: program.Inputs(), random: rand.New(rand.NewPCG(1, 2)), keys: keys}
}

func (f *statementFeed) send(events int) {
	for range events {
		f.event = strconv.AppendInt(append(f.event[:0], `{"k":"k`...), f.random.Int64N(int64(f.keys)), 10)
		f.event = strconv.AppendInt(append(f.event, `","v":`...), f.random.Int64N(1000), 10)
		f.event = strconv.AppendInt(append(f.event, '.'), f.random.Int64N(1000), 10)
		f.event = append(strconv.AppendInt(append(f.event, `,"n":`...), f.sent, 10), '}')
		stream := f.streams[f.sent%int64(len(f.streams))]
		if err := f.machine.Apply(time.UnixMilli(f.sent), stream, f.event, func(string, []byte) {}); err != nil {
			f.b.Fatal(err)
		}
		f.sent++
	}
}
