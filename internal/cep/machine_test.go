package cep_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/cep"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/eplparse"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// define declares the streams A, B and C, each with a key k and a value v.
func define(texts ...string) cep.Definition {
	var definition cep.Definition
	for _, name := range []string{"A", "B", "C"} {
		definition.Streams = append(definition.Streams, cep.Stream{Name: name, Fields: []cep.Field{{Name: "k", Type: scalar.String}, {Name: "v", Type: scalar.Int}}})
	}
	for _, text := range texts {
		definition.Statements = append(definition.Statements, cep.Statement{Text: text})
	}
	return definition
}

// A run collects the rows of Out. Its times are seconds.
type run struct {
	t rapid.TB
	*cep.Machine
	program *cep.Program
	rows    []string
}

func start(t rapid.TB, definition cep.Definition) *run {
	r := &run{t: t}
	r.reload(0, definition)
	return r
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *run) emit(stream string, data []byte) {
	if stream == "Out" {
		r.rows = append(r.rows, string(data))
	}
}

func (r *run) reload(now int64, definition cep.Definition) {
	r.t.Helper()
	var err error
	r.program, err = cep.Compile(definition, eplparse.Parse)
	r.must(err)
	r.restore()
	r.must(r.Upgrade(time.Unix(now, 0), r.emit))
}

// restore goes on in a new machine, which must be just like the old one.
func (r *run) restore() {
	r.t.Helper()
	old := r.Machine
	if r.Machine = r.program.NewMachine().(*cep.Machine); old == nil {
		return
	}
	saved, err := old.Snapshot()
	r.must(err)
	r.must(r.Restore(saved))
	again, err := r.Snapshot()
	r.must(err)
	if !bytes.Equal(saved, again) || r.StateBytes() != old.StateBytes() {
		r.t.Fatalf("the state of %d bytes is not the same when restored, and has %d", old.StateBytes(), r.StateBytes())
	}
}

func (r *run) try(now int64, stream, k string, v int) error {
	return r.Apply(time.Unix(now, 0), stream, fmt.Appendf(nil, `{"k": %q, "v": %d}`, k, v), r.emit)
}

func (r *run) send(now int64, stream, k string, v int) {
	r.t.Helper()
	r.must(r.try(now, stream, k, v))
}

func (r *run) advance(now int64) {
	r.t.Helper()
	r.must(r.Advance(time.Unix(now, 0), r.emit))
}

func (r *run) expect(rows ...string) {
	r.t.Helper()
	if !slices.Equal(r.rows, rows) {
		r.t.Fatalf("got %v, want %v", r.rows, rows)
	}
	r.rows = nil
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want one with %q", err, words)
	}
}

func TestMistakesAreRefusedByNameAndPlace(t *testing.T) {
	for text, want := range map[string]string{ // ^ marks the place
		"select ^K from A":                                             `A has no property "K"`,
		"select ^limitt from A":                                        `did you mean "limits"?`,
		"insert into S select v as ^totl from A":                       `did you mean "total"?`,
		"insert into B select ^avg(v) as v from A":                     "B.v: this is a double, where an int is wanted",
		"select ^k from A#lastevent, B#lastevent":                      "write A.k or B.k",
		"select A.k from A#lastevent, ^B":                              "needs a window",
		"select 1 from A#lastevent, ^A#lastevent":                      `two streams are named "A"`,
		"select k from A where ^sum(v) > 1":                            "the aggregate sum cannot be used here",
		"select sum(^max(v)) from A":                                   "not within another",
		"select count(*) as n from Dynamic having ^n > 1":              "write count(*)",
		"select k from A#length(^limits)":                              "only a constant",
		"select k from A#time(^0)":                                     "at least 1 ms",
		"select k from A#length(2)#^groupwin(k)":                       "groupwin must come first",
		"select k from A#length(2)#^time_batch(1)":                     "a batch window combines only",
		"select ^prev(1, v) from A":                                    "needs a window",
		"select k from A(^prior(1, v) > 0)":                            "cannot be used in a filter",
		"select (select v from ^B) from A":                             "needs a window",
		"select (select sum(v) from B#keepall group by ^k) from A":     "group by is not supported in a subquery",
		"select k from W#^length(2)":                                   "is a named window",
		"on A delete from ^w":                                          `no named window "w"`,
		"on A a update W set ^w = 1":                                   `W has no property "w" to set`,
		"on A set ^limit1 = v":                                         `did you mean "limits"?`,
		"create schema ^A (k string)":                                  "already a stream",
		"select k, ^k from A":                                          `two columns are named "k"`,
		"select rstream k from A#keepall ^output snapshot every 1 sec": "not supported with this kind of output",
	} {
		_, err := cep.Compile(define(strings.Replace(text, "^", "", 1),
			"create variable int limits", "create schema S (total long)", "create window W#keepall() as A"), eplparse.Parse)
		if located, ok := errors.AsType[*ast.Error](err); !ok {
			t.Errorf("%s: got error %v", text, err)
		} else if !strings.Contains(located.Cause, want) || located.Offset() != strings.Index(text, "^") {
			t.Errorf("%s: got %q at %d, want %q", text, located.Cause, located.Offset(), want)
		}
	}
}

func TestAStreamCanBeReadBeforeItIsMade(t *testing.T) {
	r := start(t, define("insert into Out select twice + 1 as n from Later", "insert into Later select v * 2 as twice from A"))
	if inputs := r.program.Inputs(); !slices.Equal(inputs, []string{"A"}) {
		t.Errorf("the inputs are %v", inputs)
	}
	r.send(1, "A", "a", 2)
	r.expect(`{"n":5}`)
}

func TestStateIsFreedAsItEmpties(t *testing.T) {
	for _, text := range []string{
		"select k, avg(v), median(v), count(distinct v), first(v) from A#time(5) group by k output last every 2 sec",
		"select k, max(v) from A#groupwin(k)#time(5)#unique(v) group by k",
		"select k, sum(v) from A#groupwin(k)#time_length_batch(5, 2) group by k",
		"select k, count(*) from A#time(5) where v < current_timestamp group by k",
		"select * from A group by k output first every 5 sec",
		"select a.k, count(*) from A#time(5) a, A#time(3) b where a.k = b.k group by a.k",
		"select a.k, count(*) from A a unidirectional, A#time(3) b where a.k = b.k group by a.k",
		"select (select sum(v) from A#time(5) b where b.k = a.k), v in (select v from A#time(5)) from A a",
	} {
		r := start(t, define(text))
		for i := range 200 {
			r.send(int64(i/20), "A", fmt.Sprint("key", i%70), i)
		}
		full := r.StateBytes()
		r.restore()
		r.advance(100)
		if _, waiting := r.Next(); full == 0 || r.StateBytes() != 0 || waiting {
			t.Errorf("%s: of %d bytes, %d are left; a timer is set: %t", text, full, r.StateBytes(), waiting)
		}
	}
}

func TestEventsAreRefusedWhileStateIsFull(t *testing.T) {
	definition := define("@Name('hog') select k, count(*) from A#time(10) group by k", "insert into Out select v from B")
	definition.StateBytes = 10_000
	r := start(t, definition)
	var err error
	for i := 0; err == nil && i < 1000; i++ {
		err = r.try(1, "A", fmt.Sprint(i), i)
	}
	wantError(t, err, `limit of 10000 bytes, so this event or timer was left out; "hog" holds the most`)
	if !errors.Is(err, cep.ErrStateFull) || r.StateBytes() > 11_000 {
		t.Errorf("%d bytes are held, and the error is %v", r.StateBytes(), err)
	}
	r.send(2, "B", "b", 7)
	r.expect(`{"v":7}`)
	r.send(11, "A", "a", 1)
}

func TestAFullPatternStillEndsItsWaits(t *testing.T) {
	for pattern, want := range map[string][]string{
		"every a=A -> B(k = a.k)":                                 {`{"k":"0"}`},
		"every a=A -> [1] B(k = a.k)":                             {`{"k":"0"}`},
		"every a=A -> (C until B(k = a.k))":                       {`{"k":"0"}`},
		"every a=A -> (timer:interval(1 day) and not B(k = a.k))": nil,
	} {
		t.Run(pattern, func(t *testing.T) {
			definition := define("insert into Out select a.k as k from pattern [" + pattern + "]")
			definition.StateBytes = 10_000
			r := start(t, definition)
			var err error
			for i := 0; err == nil && i < 1000; i++ {
				err = r.try(1, "A", fmt.Sprint(i), i)
			}
			full := r.StateBytes()
			if !errors.Is(err, cep.ErrStateFull) || full > 12_000 {
				t.Fatalf("%d bytes are held, and the error is %v", full, err)
			}
			r.send(2, "B", "0", 0)
			r.expect(want...)
			if r.StateBytes() >= full {
				t.Errorf("%d bytes are held, want fewer than %d", r.StateBytes(), full)
			}
			r.send(3, "A", "0", 0)
		})
	}
}

func TestAFullPatternRefusesWhatWouldPileUp(t *testing.T) {
	for _, query := range []string{
		"select a[0].k from pattern [a=A until B]",
		"select a.k from pattern [every (a=A and not B) -> C]",
		"select 1 from pattern [not (every a=A -> B(k = a.k)) and C]",
		"select median(a.v) from pattern [every a=A]#keepall",
	} {
		t.Run(query, func(t *testing.T) {
			definition := define(query)
			definition.StateBytes = 10_000
			r := start(t, definition)
			var err error
			for i := range 1000 {
				err = r.try(1, "A", fmt.Sprint(i), i)
			}
			if r.StateBytes() > 12_000 || !errors.Is(err, cep.ErrStateFull) {
				t.Errorf("%d bytes are held, and the error is %v", r.StateBytes(), err)
			}
		})
	}
}

func TestALoopIsStoppedAndTheMachineCarriesOn(t *testing.T) {
	const again = "insert into A select * from A"
	for name, c := range map[string]struct {
		texts []string
		want  string
	}{
		"plain":     {[]string{again}, "stopped a loop"},
		"branching": {[]string{again, again, again}, "stopped a loop"},
		"growing":   {[]string{"insert into A select k || k as k from A"}, "is over the limit"},
		"of a named window": {[]string{
			"create window W#lastevent() as A", "insert into W select * from A", "on W as n update W as w set v = n.v + 1",
		}, "stopped a loop"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, define(append(c.texts, "insert into Out select v from B")...))
			wantError(t, r.try(1, "A", "a", 1), c.want)
			r.send(2, "B", "b", 7)
			r.expect(`{"v":7}`)
		})
	}
}

func TestALoopThroughATimerIsStopped(t *testing.T) {
	r := start(t, define("insert into A select a.* from pattern [every a=A -> timer:interval(a.v)]"))
	r.send(1, "A", "a", 0)
	wantError(t, r.Advance(time.Unix(1, 0), r.emit), "stopped a loop")
	r.advance(2)
}

func TestCatchingUpIsBoundedAndNotAnEventsFault(t *testing.T) {
	const year = 365 * 24 * 3600
	r := start(t, define("insert into Out select count(*) as n from A output last every 1 sec"))
	r.send(0, "A", "a", 1)
	r.send(year, "A", "a", 1)
	if n := len(r.rows); n < 100_000 || n > 100_010 {
		t.Errorf("got %d rows", n)
	}
	r.rows = nil
	if at, _ := r.Next(); at.Unix() != year {
		t.Errorf("the report is due at %v", at)
	}
	wantError(t, r.Advance(time.Unix(year, 0), r.emit), "too much came due at once")
	r.advance(year + 1)
	r.expect(`{"n":2}`)
}

func TestARowLeavesAsItEnteredThoughAVariableChanged(t *testing.T) {
	r := start(t, define("create variable int least = 0", "on B set least = v",
		"insert into Out select sum(v + least) as s from A#time(5) where v > least"))
	r.send(1, "A", "a", 1)
	r.send(2, "B", "b", 10)
	r.send(3, "A", "a", 20)
	r.restore()
	r.advance(10)
	r.expect(`{"s":1}`, `{"s":31}`, `{"s":30}`, `{"s":null}`)
}

func TestANewReaderStartsFromANamedWindowsRows(t *testing.T) {
	kept := []string{"create window W#unique(k) as A", "insert into W select * from A"}
	r := start(t, define(kept...))
	r.send(1, "A", "a", 1)
	r.send(1, "A", "b", 2)
	r.reload(2, define(append([]string{"insert into Out select sum(v) as s from W"}, kept...)...))
	r.send(3, "A", "a", 10)
	r.expect(`{"s":12}`)
}

func TestAChangeOfTypeStartsAStatementAfresh(t *testing.T) {
	definition := define("insert into Out select count(v) as n from A")
	r := start(t, definition)
	r.send(1, "A", "a", 1)
	definition = define(definition.Statements[0].Text)
	definition.Streams[0].Fields[1].Type = scalar.Double
	r.reload(2, definition)
	r.send(3, "A", "a", 1)
	r.expect(`{"n":1}`, `{"n":1}`)
}

func TestADamagedSnapshotIsRefused(t *testing.T) {
	r := start(t, define("select sum(v) from A#time(5)"))
	r.send(1, "A", "a", 1)
	saved, err := r.Snapshot()
	r.must(err)
	for i := range saved {
		damaged := bytes.Clone(saved)
		damaged[i] ^= 1
		if !errors.Is(r.Restore(damaged), flow.ErrCorrupt) || !errors.Is(r.Restore(saved[:i]), flow.ErrCorrupt) {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
}

func TestEventTime(t *testing.T) {
	definition := define("insert into Out select count(*) as n from A#time(10)", "insert into Out select count(*) as n from B#time(10)")
	definition.Streams[0].Time, definition.Streams[1].Time = "v", "v"
	r := start(t, definition)
	r.send(1000, "B", "an unrelated stream has its own clock", 1000)
	r.send(1000, "A", "a backlog", 100)
	r.send(1000, "A", "a backlog", 105)
	r.send(1000, "A", "late, so counted at 105", 90)
	r.send(1000, "A", "a backlog", 111)
	r.expect(`{"n":1}`, `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":2}`, `{"n":3}`)
	wantError(t, r.try(1000, "A", "a wrong date", 1_000_000), "over a day ahead")

	r.reload(5000, definition) // the stop is not silence
	r.advance(5005)
	r.expect()
	if at, _ := r.Next(); at.Unix() != 5006 {
		t.Errorf("the next expiry is at %d, want 4 s and the grace after the restart", at.Unix())
	}
	r.advance(5006)
	r.expect(`{"n":1}`)
}

func TestAFastClockDoesNotStopTheWindows(t *testing.T) {
	definition := define("insert into Out select count(*) as n from A#time(10)")
	definition.Streams[0].Time = "v"
	r := start(t, definition)
	wantError(t, r.try(1000, "A", "a wrong date, even at first", 1_000_000), "over a day ahead")
	r.send(1000, "A", "an hour fast", 4600)
	r.send(1020, "A", "right", 1020)
	r.expect(`{"n":1}`, `{"n":0}`, `{"n":1}`)
}

func TestTimersCannotGrowStatePastItsLimit(t *testing.T) {
	definition := define("insert into Out select 1 as n from pattern [every (every timer:interval(1)) -> B]")
	definition.StateBytes = 10_000
	r := start(t, definition)
	wantError(t, r.Advance(time.Unix(60, 0), r.emit), "over its limit")
	if held := r.StateBytes(); held > 20_000 {
		t.Errorf("%d bytes are held", held)
	}
}
