package cli

import (
	"bytes"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

func TestAMeterShowsOnlyLongWork(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "msg=purging letters=30 of=40 per_second=10\n",
		true:  "purging: 39 of 40 letters (97%), 10 a second\r" + strings.Repeat(" ", 44) + "\r",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out bytes.Buffer
			c := &console{out: &out, terminal: terminal}
			c.log = slog.New(slog.NewTextHandler(c, nil))
			m := c.newMeter("purging", "letters")
			for done := range int64(40) {
				if m.update(progress{done, 40}); done < 3 && out.Len() > 0 {
					t.Errorf("shown at once: %q", &out)
				}
				time.Sleep(100 * time.Millisecond)
			}
			if m.clear(); !strings.HasSuffix(out.String(), want) || strings.Count(out.String(), "\n") != strings.Count(want, "\n") {
				t.Errorf("got %q, want it to end in %q", &out, want)
			}
		})
	}
}

func TestARunnerTellsHowFarAPurgeHasCome(t *testing.T) {
	d, dir := &desk{store: memory.New(), job: new(config.Job)}, t.TempDir()
	var letters store.Batch
	for ids := layout.NewSequence(); len(letters.Writes) < 3000; {
		letters.Put(layout.DeadTable, ids.Next(time.Now()), []byte("damaged"))
	}
	if err := d.store.Commit(t.Context(), &letters); err != nil {
		t.Fatal(err)
	}
	stop, err := serveControl(dir, "a", d)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	runners, err := findRunners(t.Context(), dir)
	if err != nil || len(runners) != 1 {
		t.Fatal(runners, err)
	}
	defer runners[0].Close()
	var told []progress
	err = runners[0].handle(t.Context(), request{Verb: verbPurge, report: func(p progress) { told = append(told, p) }}, io.Discard, io.Discard)
	if want := []progress{{0, 3000}, {1024, 3000}, {2048, 3000}}; err != nil || !slices.Equal(told, want) {
		t.Errorf("got %v and %v, want %v", told, err, want)
	}
}
