package epl_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/event"
)

// An esperCase is a file as testdata/cases/README.md describes it.
type esperCase struct {
	About      string
	Types      map[string]json.RawMessage
	Statements []string
	Outputs    []string
	Input      []caseEvent
	Until      int64
	Expect     []caseEvent
	Ordered    bool
}

type caseEvent struct {
	At    int64
	Type  string
	Event json.RawMessage
}

func (e caseEvent) String() string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, e.Event) // it was read as JSON
	return fmt.Sprintf("%d %s %s", e.At, e.Type, &compact)
}

func TestEsperCases(t *testing.T) {
	eachCase(t, func(t *testing.T, c esperCase) { c.check(t, false) })
}

func TestCasesWithStateSavedAndRestored(t *testing.T) {
	eachCase(t, func(t *testing.T, c esperCase) { c.check(t, true) })
}

func eachCase(t *testing.T, test func(*testing.T, esperCase)) {
	dir := cmp.Or(os.Getenv("TOCSIN_EPL_CASES"), "testdata/cases")
	files := jsonFiles(t, dir)
	if len(files) == 0 {
		t.Fatalf("%s has no cases", dir)
	}
	for _, name := range files {
		t.Run(strings.TrimSuffix(name, ".json"), func(t *testing.T) { test(t, readJSON[esperCase](t, filepath.Join(dir, name))) })
	}
}

func jsonFiles(t *testing.T, dir string) (names []string) {
	t.Helper()
	for _, entry := range must(os.ReadDir(dir))(t) {
		if filepath.Ext(entry.Name()) == ".json" {
			names = append(names, entry.Name())
		}
	}
	return names
}

func readJSON[T any](t *testing.T, path string) (v T) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile(path))(t), &v); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return v
}

// A failer is a test, be it of package testing or rapid.
type failer interface {
	Helper()
	Fatal(...any)
}

func must[T any](v T, err error) func(failer) T {
	return func(t failer) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func statements(texts ...string) (all []epl.Statement) {
	for _, text := range texts {
		all = append(all, epl.Statement{Text: text})
	}
	return all
}

func (c esperCase) config(t *testing.T) epl.Config {
	cfg := epl.Config{Statements: statements(c.Statements...)}
	for _, name := range slices.Sorted(maps.Keys(c.Types)) {
		stream := epl.Stream{Name: name}
		for field, kind := range must(event.OfJSON(string(c.Types[name])))(t).Members() {
			stream.Fields = append(stream.Fields, epl.Field{Name: field, Type: kind.Text()})
		}
		cfg.Streams = append(cfg.Streams, stream)
	}
	return cfg
}

// restart goes on in a new machine from the state of run.
func restart(t failer, program *epl.Program, run *epl.Run, now time.Time) *epl.Run {
	t.Helper()
	return must(program.Resume(now, must(run.Snapshot())(t)))(t)
}

func (c esperCase) check(t *testing.T, restarting bool) {
	program := must(epl.New(c.config(t)))(t)
	var got []caseEvent
	collect := func(rows []epl.Row, err error) { got = append(got, c.watched(t)(rows, err)...) }
	run := must(program.Start(time.UnixMilli(0)))(t)
	reach := func(now time.Time) {
		collect(run.Advance(now))
		if restarting {
			run = restart(t, program, run, now)
		}
	}
	reach(time.UnixMilli(0))
	for _, in := range c.Input {
		now := time.UnixMilli(in.At)
		reach(now)
		if slices.Contains(program.Inputs(), in.Type) {
			collect(run.Send(now, in.Type, in.Event))
		}
		reach(now)
	}
	reach(time.UnixMilli(c.Until))
	c.compare(t, program, got)
}

// watched returns a function that picks the rows of the case's outputs.
func (c esperCase) watched(t *testing.T) func([]epl.Row, error) []caseEvent {
	return func(rows []epl.Row, err error) (events []caseEvent) {
		if err != nil {
			t.Log(err) // Esper too drops the event for that statement, and carries on
		}
		for _, row := range rows {
			if slices.Contains(c.Outputs, row.Stream) {
				events = append(events, caseEvent{row.At.UnixMilli(), row.Stream, row.Data})
			}
		}
		return events
	}
}

func (c esperCase) compare(t *testing.T, program *epl.Program, got []caseEvent) {
	t.Helper()
	if !c.matches(t, program, got) {
		t.Errorf("%s\n%s\ngot:\n%swant:\n%s", c.About, strings.Join(c.Statements, "\n"), lines(got), lines(c.Expect))
	}
}

func lines(events []caseEvent) string {
	var text strings.Builder
	for _, e := range events {
		fmt.Fprintln(&text, " ", e)
	}
	return text.String()
}

func (c esperCase) matches(t *testing.T, program *epl.Program, got []caseEvent) bool {
	left := slices.Clone(got)
	for _, want := range c.Expect {
		i := slices.IndexFunc(left, func(row caseEvent) bool {
			return row.At == want.At && row.Type == want.Type && sameRow(t, program.Fields(want.Type), row.Event, want.Event)
		})
		if i < 0 || c.Ordered && i > 0 || left[0].At != want.At {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return len(left) == 0
}

func sameRow(t *testing.T, fields []epl.Field, got, want []byte) bool {
	tolerance := make(map[string]float64)
	for _, f := range fields {
		tolerance[f.Name] = map[string]float64{"double": 1e-9, "float": 1e-6}[f.Type]
	}
	gotRow, wantRow := must(event.OfJSON(string(got)))(t), must(event.OfJSON(string(want)))(t)
	values := maps.Collect(gotRow.Members())
	for name, value := range wantRow.Members() {
		if !sameValue(values[name], value, tolerance[name]) {
			return false
		}
	}
	return gotRow.Len() == wantRow.Len()
}

func sameValue(got, want event.Value, tolerance float64) bool {
	if got.Kind() != event.Number || want.Kind() != event.Number || tolerance == 0 {
		return got.Kind() == want.Kind() && got.Text() == want.Text()
	}
	x, _ := got.Float()
	y, _ := want.Float()
	return math.Abs(x-y) <= tolerance*max(1, math.Abs(y))
}
