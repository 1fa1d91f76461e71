package expiry_test

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/check"
)

func deadline(t *testing.T, at, data string) (time.Time, bool) {
	t.Helper()
	policy, err := expiry.New(expiry.Config{At: at, After: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	e, err := event.Parse([]byte(data))
	if err != nil {
		t.Fatal(err)
	}
	return policy.Deadline(e)
}

func TestEverySpellingOfATime(t *testing.T) {
	const second = 1755792791 // 2025-08-21T16:13:11Z
	nanos := map[string]int64{
		`"2025-08-21T16:13:11Z"`:                0,
		`"2025-08-21t16:13:11z"`:                0,
		`"2025-08-21 16:13:11Z"`:                0,
		`"2025-08-21T18:13:11.014693301+02:00"`: 14693301,
	}
	for number, n := range map[string]int64{
		`1755792791`:          0,
		`1.755792791e9`:       0,
		`1755792791.0146933`:  14693300,
		`1755792791014`:       14000000,
		`1755792791014.5`:     14500000,
		`1755792791014693`:    14693000,
		`1755792791014693301`: 14693301,
	} {
		nanos[number], nanos[`"`+number+`"`] = n, n
	}
	for spelling, n := range nanos {
		want := time.Unix(second, n).Add(time.Hour)
		if got, ok := deadline(t, "a.ts", `{"a": {"ts": `+spelling+`}}`); !ok || !got.Equal(want) {
			t.Errorf("%s: got %v, %v, want %v", spelling, got, ok, want)
		}
	}
}

func TestAnUnreadableTimeGivesNoDeadline(t *testing.T) {
	for _, data := range []string{
		`{}`, `[]`, `{"ts": null}`, `{"ts": true}`, `{"ts": ""}`, `{"ts": "soon"}`, `{"ts": "NaN"}`, `{"ts": [1]}`,
		`{"ts": 1e400}`, `{"ts": "2025-08-21"}`, `{"ts": "2025-08-21T16:13:11"}`, `{"ts": "2025-13-21T16:13:11Z"}`,
	} {
		if got, ok := deadline(t, "ts", data); ok {
			t.Errorf("%s: got %v", data, got)
		}
	}
}

func TestAPathMayBeWrittenAsInATemplate(t *testing.T) {
	if _, ok := deadline(t, "__stream__:ts", `{"ts": 1}`); !ok {
		t.Error("the time was not found")
	}
}

func TestNewReportsEveryMistake(t *testing.T) {
	for _, cfg := range []expiry.Config{{}, {At: "a..b", After: -time.Second}} {
		_, err := expiry.New(cfg)
		var fields []string
		for _, mistake := range check.Split(err) {
			if e, ok := errors.AsType[*check.FieldError](mistake); ok {
				fields = append(fields, e.Field)
			}
		}
		if !slices.Equal(fields, []string{"at", "after"}) {
			t.Errorf("%+v: got %v", cfg, err)
		}
	}
}

func Example() {
	policy, err := expiry.New(expiry.Config{At: "device.ts", After: time.Hour})
	if err != nil {
		log.Fatal(err)
	}
	e, err := event.Parse([]byte(`{"device": {"ts": 1720886400}}`))
	if err != nil {
		log.Fatal(err)
	}
	deadline, ok := policy.Deadline(e)
	fmt.Println(deadline.UTC(), ok)
	// Output: 2024-07-13 17:00:00 +0000 UTC true
}
