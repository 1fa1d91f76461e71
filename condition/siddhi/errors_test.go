package siddhi_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition/siddhi"
)

// refusals gives the cause for each text, in which ^ marks the place.
func refusals() map[string]string {
	return map[string]string{
		"^define table T (k string)":                                           "define table is not supported",
		"^partition with (k of A) begin from A insert into O":                  "a partition is not supported",
		"from a = A^, b = B select a.k insert into O":                          "a sequence is not supported",
		"from a = A ^and b = B select a.k insert into O":                       `"and" in a pattern is not supported`,
		"from a = A^<2:5> -> b = B select b.k insert into O":                   "a count in a pattern is not supported",
		"from A#window.^unique(k) insert into O":                               "the window unique is not supported",
		"from A#^log('x') insert into O":                                       "the stream function log is not supported",
		"from A select ^str:concat(k, k) as s insert into O":                   "the function str:concat is not supported",
		"from A[k ^in T] insert into O":                                        "looking in a table is not supported",
		"from A ^delete T on k == T.k":                                         "deleting from a table is not supported",
		"@^async from A insert into O":                                         "the annotation @async is not supported",
		"from A output ^snapshot every 1 sec insert into O":                    "output snapshot is not supported",
		"from A#window.time(1 ^month) insert into O":                           "a period in months or years is not supported",
		"from A[n ^= 1] insert into O":                                         `a single "=" does not compare; write "=="`,
		"from A[n > 1 ^&& n < 3] insert into O":                                `Siddhi has no "&&"; write "and"`,
		"from A select n + 1 ^insert into O":                                   `unexpected "insert": want "as" and a name for the value`,
		"from A insert into O ^from B insert into O":                           `unexpected "from": want ";"`,
		"from A select k^":                                                     `the statement ends too soon: want "insert"`,
		"from A select count(^zzz) as c insert into O":                         `A has no property "zzz"`,
		"define stream ^A (k long)":                                            `the stream "A" is already defined, with other attributes`,
		"from ^(from A select k return) insert into O":                         "an anonymous stream is not supported",
		`from A[k == ^"""x"""] insert into O`:                                  "text in triple quotes is not supported",
		"from A insert into O ^k, n":                                           "attributes after the stream's name, as in Siddhi 1, are not supported; list them with select",
		"from A[n > ^99999999999999 weeks] insert into O":                      "this is more milliseconds than a long can hold",
		"from A#window.length(1) left outer join ^B select A.k insert into O":  "an outer join against a stream with no window is not supported; give it one",
		"from A#window.^lengthBatch(2) unidirectional join B#window.length(1)": "a batch window on the unidirectional side of a join is not supported",
		"from A#window.^length(2) unidirectional join B#window.length(1) select count() as c insert into O": "an aggregate over the window of a join's unidirectional side is not supported",
		"from A join B#window.length(1) select A.k ^insert all events into O":                               "expired events of a join are not supported unless both sides have a window and neither is unidirectional",
		"from A join ^B select A.k insert into O":                                                           "this join can never match: one side needs a window, and must not be unidirectional",
		"from A[" + strings.Repeat("(", 101) + "^(":                                                         "the statement is nested more than 100 deep",
		"from A[1" + strings.Repeat("+1", 1000) + "^+1":                                                     "more than 1000 parts in a row",
		"from A#window.lengthBatch(2) select sum(n) as s ^insert all events into O":                         "an aggregate of the expired events of a batch is not supported",
	}
}

func TestRefusals(t *testing.T) {
	for marked, cause := range refusals() {
		_, err := compile(streams + strings.Replace(marked, "^", "", 1))
		got, ok := errors.AsType[*siddhi.Error](err)
		if column := strings.Index(marked, "^") + 1; !ok || got.Line != 2 || got.Column != column || got.Cause != cause {
			t.Errorf("%.80s:\n got %v\nwant 2:%d: %s", marked, err, column, cause)
		}
	}
}

func TestEveryWrongQueryIsReported(t *testing.T) {
	_, err := compile("define table T (k string);\nfrom A[n = 1] insert into O")
	for _, want := range []string{"statements[0].text", "1:1: define table", `2:10: a single "="`} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v\nlacks %s", err, want)
		}
	}
}

func TestSizes(t *testing.T) {
	for cause, text := range map[string]string{
		"there is no query or definition here": "-- nothing\n;",
		"the limit is 262144":                  strings.Repeat("from A insert into O;", 20_000),
		"having is over 262144 bytes long":     "from A select n" + strings.Repeat("+n", 500) + " as m having m" + strings.Repeat("+m", 500),
	} {
		if _, err := compile(text); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("got %.200v, want %s", err, cause)
		}
	}
}

func FuzzNew(f *testing.F) {
	for _, form := range forms() {
		f.Add(form.query)
	}
	for marked := range refusals() {
		f.Add(strings.Replace(marked, "^", "", 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		program, err := compile(streams + text)
		if err == nil {
			exercise(t, program)
		} else if _, located := errors.AsType[*siddhi.Error](err); !located {
			t.Errorf("an error has no place: %v", err)
		}
	})
}

// exercise sends a few events, each when the next timer is due, with a restart after each round.
func exercise(t *testing.T, program *siddhi.Program) {
	now := time.Unix(0, 0)
	run, err := program.Start(now)
	if err != nil {
		return
	}
	for _, data := range []string{`{"k":"x","n":1}`, `{"k":"y"}`, `{"k":"x","n":-2147483648}`, `{"k":"x","n":0}`} {
		if next, ok := run.Next(); ok {
			now = next
		}
		for _, stream := range program.Inputs() {
			rows, _ := run.Send(now, stream, []byte(data))
			if slices.ContainsFunc(rows, func(row siddhi.Row) bool { return !json.Valid(row.Data) }) {
				t.Fatalf("got the rows %s", rows)
			}
		}
		snapshot, err := run.Snapshot()
		if err != nil {
			t.Fatal(err)
		}
		if run, err = program.Resume(now, snapshot); err != nil {
			t.Fatal(err)
		}
	}
}
