package siddhi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition/siddhi"
)

const streams = "define stream A (k string, n int); define stream B (k string, n int);\n"

func compile(text string) (*siddhi.Program, error) {
	return siddhi.New(siddhi.Config{Statements: []siddhi.Statement{{Text: text}}})
}

// A form's events are "second stream k n", and its rows are "second data" without quotes.
type form struct{ name, query, events, rows string }

func forms() []form {
	const four = "0 A x 1; 1 A y 2; 2 A x 3; 12 A x 4"
	return []form{
		{"projection", "from A select k, n * 2 + 1 as m insert into O", "0 A x 1", "0 {k:x,m:3}"},
		{"filter", "from A[k == 'y' or n >= 4] select * insert into O", four, "1 {k:y,n:2}; 12 {k:x,n:4}"},
		{"two filters", "FROM A[k contains 'x'][n != 1] INSERT INTO O", four, "2 {k:x,n:3}; 12 {k:x,n:4}"},
		{"not of null", "from A[not (n > 1)] select n is null as z insert into O", "0 A x null; 1 A x 2", "0 {z:true}"},
		{"division", "from A select n / 2 as a, n / 2.0 as b, n % 2 as c insert into O", "0 A x -7", "0 {a:-3,b:-3.5,c:-1}"},
		{"no escapes", `from A select 'a\' as s, coalesce(n, 5) as m insert into O`, "0 A x null", `0 {s:a\\,m:5}`},
		{"no window", "from A select sum(n) as s, count(n) as c insert into O", "0 A x 2147483647; 1 A x null; 50 A x 1",
			"0 {s:2147483647,c:1}; 1 {s:2147483647,c:2}; 50 {s:2147483648,c:3}"},
		{"time", "from A#window.time(10 sec) select count() as c insert into O", four, "0 {c:1}; 1 {c:2}; 2 {c:3}; 12 {c:1}"},
		{"length", "from A#window.length(2) select min(n) as lo, max(n) as hi insert into O", four,
			"0 {lo:1,hi:1}; 1 {lo:1,hi:2}; 2 {lo:2,hi:3}; 12 {lo:3,hi:4}"},
		{"having", "from A#window.time(1 min) select k, sum(n) as n group by k having n > 3 and max(n) < 4 insert into O", four, "2 {k:x,n:4}"},
		{"time batch", "from A#window.timeBatch(10000) select k, sum(n) as s group by k insert into O", four,
			"10 {k:x,s:4}; 10 {k:y,s:2}; 20 {k:x,s:4}"},
		{"length batch", "from A#window.lengthBatch(2) select k, avg(n) as m insert into O", four, "1 {k:y,m:1.5}; 12 {k:x,m:3.5}"},
		{"plain batch", "from A#window.lengthBatch(3) select n insert into O", four, "2 {n:1}; 2 {n:2}; 2 {n:3}"},
		{"expired, old", "from A#window.time(1 min 30 seconds) insert into O for expired-events", "0 A x 1", "90 {k:x,n:1}"},
		{"expired, new", "from A#window.length(3) insert expired events into O", four, "12 {k:x,n:1}"},
		{"expired, no window", "from A insert expired events into O", four, ""},
		{"all, old", "from A#window.time(5000 millisec) select n insert into O for all-events", "0 A x 1", "0 {n:1}; 5 {n:1}"},
		{"all, new", "from A#window.time(5 sec) select count() as c insert all events into O", "0 A x 1; 1 A x 1",
			"0 {c:1}; 1 {c:2}; 5 {c:1}; 6 {c:0}"},
		{"output all", "from A select k, sum(n) as s group by k output all every 5 sec insert into O", four,
			"5 {k:x,s:1}; 5 {k:y,s:2}; 5 {k:x,s:4}; 15 {k:x,s:8}"},
		{"output last", "from A select count() as c output last every 5 sec insert into O", four, "5 {c:3}; 15 {c:4}"},
		{"output first", "from A select n output first every 3 events insert into O", four, "0 {n:1}; 12 {n:4}"},
		{"join", "from A#window.time(5 sec) as a join B#window.time(5 sec) as b on a.k == b.k select a.k, a.n + b.n as s insert into O",
			"0 A x 1; 1 B x 10; 2 B y 20; 3 A y 2; 9 B x 30", "1 {k:x,s:11}; 3 {k:y,s:22}"},
		{"join, no window", "from A join B#window.length(1) on A.k == B.k select A.n insert into O", "0 A x 1; 1 B x 0; 2 A x 2", "2 {n:2}"},
		{"unidirectional", "from A#window.length(5) unidirectional join B#window.length(1) select A.n insert into O", "0 A x 1; 1 B x 0; 2 A x 2", "2 {n:2}"},
		{"outer join", "from A left outer join B#window.length(1) on A.k == B.k select B.n insert into O", "0 A x 1", "0 {n:null}"},
		{"followed by", "from every a = A[n > 0] -> b = B[k == a.k] within 5 sec select a.k, b.n insert into O",
			"10 A x 1; 11 A y 1; 14 B x 7; 17 B y 8", "14 {k:x,n:7}"},
		{"once", "from A -> b = B select b.n insert into O", "0 A x 1; 1 B x 2; 2 A x 1; 3 B x 3", "1 {n:2}"},
		{"within spans all steps", "from every (a = A -> B -> c = B) within 5000 select a.n insert into O",
			"0 A x 1; 3 B x 0; 6 B x 0; 7 A x 2; 8 B x 0; 9 B x 0", "9 {n:2}"},
		{"a test of null is false", "from A select n > 1 as a, n == 1 or k == 'y' as b, (n < 1) == false as c, (n > 1) is null as d insert into O",
			"0 A x null", "0 {a:false,b:false,c:true,d:false}"},
		{"by zero", "from A select 7 / n as a, 7 % n as b, 7.5 / n as c, 7.5 % n as d insert into O", "0 A x 0", "0 {a:null,b:null,c:null,d:null}"},
		{"a float stays one", "define stream O (f float); from A select 0.1f * n as f insert into O", "0 A x 2", "0 {f:0.2}"},
		{"time as a value", "from A#[n < 2 sec] select 1 min 5 millisec as ms insert into O", "0 A x 1999; 1 A x 2000", "0 {ms:60005}"},
		{"old comments", "// one; two\nfrom A[k != '//'] // three\nselect n insert into O", "0 A x 1", "0 {n:1}"},
		{"expired come first", "from A#window.length(2) select n, sum(n) as s insert all events into O", "0 A x 1; 1 A x 2; 2 A x 4",
			"0 {n:1,s:1}; 1 {n:2,s:3}; 2 {n:1,s:2}; 2 {n:4,s:6}"},
		{"expired one by one", "from A#window.time(5 sec) select n, count() as c insert expired events into O", "0 A x 1; 0 A x 2",
			"5 {n:1,c:1}; 5 {n:2,c:0}"},
		{"an aggregate of a join", "from A#window.length(5) join B#window.length(5) select A.k, sum(A.n) as s group by A.k insert into O",
			"0 A x 1; 1 A y 2; 2 A x 3; 3 B x 0", "3 {k:x,s:4}; 3 {k:y,s:2}"},
		{"an aggregate of one event's matches", "from B join A#window.length(5) select count() as c insert into O",
			"0 A x 1; 1 A y 2; 2 B x 0; 3 B x 0", "2 {c:2}; 3 {c:2}"},
		{"output counts what having leaves", "from A select n having n > 1 output last every 2 events insert into O", four, "2 {n:3}"},
		{"output counts a batch's rows", "from A#window.lengthBatch(2) select sum(n) as s output every 2 events insert into O", four, "12 {s:3}; 12 {s:7}"},
		{"output ends within a batch", "from A#window.lengthBatch(4) select n output last every 2 events insert into O", four, "12 {n:2}; 12 {n:4}"},
		{"output does not count expiries", "from A#window.time(1 sec) select n output first every 2 events insert into O",
			"0 A x 1; 0 A x 2; 0 A x 3; 5 A x 4; 9 A x 5", "0 {n:1}; 0 {n:3}; 9 {n:5}"},
		{"output first is one row", "from A#window.lengthBatch(2) select n output first every 5 sec insert into O", four, "1 {n:1}; 12 {n:3}"},
		{"within includes its end", "from every a = A -> B within 7 sec select a.n insert into O", "0 A x 1; 7 B x 0; 10 A x 2; 18 B x 0", "7 {n:1}"},
		{"plan", "@Import('a:1.0.0') define stream A (k string, n int);; -- one; two\r\n@info(name = 'first') from A[k != ';'] insert into M; /* ; */ from M select n insert into O;",
			"0 A x 1", "0 {k:x,n:1}; 0 {n:1}"},
	}
}

func TestRows(t *testing.T) {
	for _, f := range forms() {
		t.Run(f.name, func(t *testing.T) {
			program, err := compile(streams + f.query)
			if err != nil {
				t.Fatal(err)
			}
			for _, resuming := range []bool{false, true} {
				if got := play(t, program, f.events, resuming); got != f.rows {
					t.Errorf("resuming %v:\n got %s\nwant %s", resuming, got, f.rows)
				}
			}
		})
	}
}

// play sends events and lets every timer run out. If resuming, it goes on from a snapshot after each event.
func play(t *testing.T, program *siddhi.Program, events string, resuming bool) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	keep := func(rows []siddhi.Row, err error) {
		must(err)
		for _, row := range rows {
			got = append(got, fmt.Sprint(row.At.Unix(), " ", strings.ReplaceAll(string(row.Data), `"`, "")))
		}
	}
	run, err := program.Start(time.Unix(0, 0))
	must(err)
	for line := range strings.SplitSeq(events, "; ") {
		var second int64
		var stream, k, n string
		_, err := fmt.Sscan(line, &second, &stream, &k, &n)
		must(err)
		keep(run.Send(time.Unix(second, 0), stream, fmt.Appendf(nil, `{"k":%q,"n":%s}`, k, n)))
		if resuming {
			snapshot, err := run.Snapshot()
			must(err)
			run, err = program.Resume(time.Unix(second, 0), snapshot)
			must(err)
		}
	}
	keep(run.Advance(time.Unix(200, 0)))
	return strings.Join(got, "; ")
}

func TestPartsOfAPlanAreNumbered(t *testing.T) {
	program, err := siddhi.New(siddhi.Config{
		Streams:    []siddhi.Stream{{Name: "A", Fields: []siddhi.Field{{Name: "n", Type: "int"}}}},
		Statements: []siddhi.Statement{{Name: "plan", Text: "define stream A (n int); from A insert into O; -- done"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := []siddhi.Statement{{Name: "plan-1", Text: "define stream A (n int)"}, {Name: "plan-2", Text: "from A insert into O"}}
	if got := program.Statements(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
