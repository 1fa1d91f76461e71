package pattern_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/internal/cep/ceptest"
)

func TestSchedules(t *testing.T) {
	// The first time is the start, and all are in UTC.
	for schedule, times := range map[string]string{
		"*/20, 9:10, *, *, 1:5":             "2026-01-02T10:20 2026-01-02T10:40 2026-01-05T09:00",
		"0, 0, last, *, *":                  "2028-01-31T00:00 2028-02-29T00:00 2028-03-31T00:00",
		"0, 0, 29, 2, *":                    "2096-03-01T00:00 2104-02-29T00:00",
		"0, 0, */10, *, last":               "2026-01-11T00:00 2026-01-17T00:00 2026-01-20T00:00",
		"0, 9, *, *, *, 0, 'Asia/Kolkata'":  "2026-01-01T00:00 2026-01-01T03:30 2026-01-02T03:30",
		"30, 2, *, *, *, 'Europe/Paris'":    "2026-03-28T02:00 2026-03-29T01:30 2026-03-30T00:30",
		"30, 2, *, *, *, 'America/Chicago'": "2026-03-07T09:00 2026-03-08T08:30 2026-03-09T07:30",
		"30, 1, *, *, *, 'America/Chicago'": "2026-11-01T00:00 2026-11-01T06:30 2026-11-02T07:30",
		"30, *, *, *, *, 'America/Chicago'": "2026-11-01T06:00 2026-11-01T06:30 2026-11-01T07:30",
	} {
		t.Run(schedule, func(t *testing.T) {
			const layout = "2006-01-02T15:04"
			want := strings.Fields(times)
			start, _ := time.Parse(layout, want[0])
			program, err := epl.New(ceptest.Config(query("1", "every timer:at("+schedule+")")))
			if err != nil {
				t.Fatal(err)
			}
			run, err := program.Start(start)
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range want[1:] {
				next, _ := run.Next()
				if rows, err := run.Advance(next); next.UTC().Format(layout) != want || len(rows) != 1 {
					t.Fatalf("got %d rows at %v (%v), want one at %s", len(rows), next.UTC(), err, want)
				}
			}
		})
	}
}
