// Package ceptest plays short scripts of events to a statement, for tests.
//
// A script has a word for each second, from the first. "A7" is an event of the
// stream A, B, C or D whose k is 7 and whose n is that second. In "A", k is null,
// and in "-" nothing happens.
package ceptest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/event"
)

// T is the part of a test that the package needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Config declares the streams of a script, and holds the statements.
func Config(statements ...string) (cfg epl.Config) {
	for _, name := range []string{"A", "B", "C", "D"} {
		cfg.Streams = append(cfg.Streams, epl.Stream{Name: name, Fields: []epl.Field{{Name: "n", Type: "int"}, {Name: "k", Type: "int"}}})
	}
	for _, text := range statements {
		cfg.Statements = append(cfg.Statements, epl.Statement{Text: text})
	}
	return cfg
}

// Play returns a word for each row, such as "3:1,null": its second and its
// values. An error is "3:error". It fails the test unless the rows are the same
// when the state is saved and restored every second.
func Play(t T, cfg epl.Config, script string) string {
	t.Helper()
	straight, _ := Run(t, cfg, script, false)
	if restored, _ := Run(t, cfg, script, true); restored != straight {
		t.Fatalf("%v over %s\nstraight: %s\nrestored: %s", cfg.Statements, script, straight, restored)
	}
	return straight
}

// Run is one pass of [Play], which also returns the errors.
func Run(t T, cfg epl.Config, script string, restoring bool) (string, error) {
	t.Helper()
	program, err := epl.New(cfg)
	if err != nil {
		t.Fatalf("%v", err)
	}
	var words []string
	var errs []error
	run, err := program.Start(time.Unix(0, 0))
	for i, word := range strings.Fields(script) {
		if err != nil {
			break
		}
		now := time.Unix(int64(i+1), 0)
		rows, failure := step(program, run, now, word)
		for _, row := range rows {
			words = append(words, describe(row))
		}
		if failure != nil {
			words, errs = append(words, fmt.Sprint(now.Unix(), ":error")), append(errs, failure)
		}
		if restoring {
			run, err = restore(program, run, now)
		}
	}
	if err != nil {
		t.Fatalf("%v: %v", cfg.Statements, err)
	}
	return strings.Join(words, " "), errors.Join(errs...)
}

func step(program *epl.Program, run *epl.Run, now time.Time, word string) ([]epl.Row, error) {
	if !slices.Contains(program.Inputs(), word[:1]) {
		return run.Advance(now)
	}
	return run.Send(now, word[:1], fmt.Appendf(nil, `{"n":%d,"k":%s}`, now.Unix(), cmp.Or(word[1:], "null")))
}

func restore(program *epl.Program, run *epl.Run, now time.Time) (*epl.Run, error) {
	snapshot, err := run.Snapshot()
	if err != nil {
		return nil, err
	}
	return program.Resume(now, snapshot)
}

func describe(row epl.Row) string {
	object, err := event.OfJSON(string(row.Data))
	if err != nil {
		return err.Error()
	}
	var values []string
	for _, v := range object.Members() {
		values = append(values, v.String())
	}
	return fmt.Sprintf("%g:%s", float64(row.At.UnixMilli())/1000, strings.Join(values, ","))
}
