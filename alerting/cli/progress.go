package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// How often progress is shown. Work that ends sooner shows none.
const (
	statusEvery = 250 * time.Millisecond
	logEvery    = 3 * time.Second
)

// A progress is how much of some work is done. Total is zero if it is not known.
type progress struct{ Done, Total int64 }

// A meter shows progress: on a terminal as one line, and otherwise in the log.
type meter struct {
	console      *console
	doing, units string
	every        time.Duration

	shownAt time.Time
	shown   int64
}

func (c *console) newMeter(doing, units string) *meter {
	m := &meter{console: c, doing: doing, units: units, every: logEvery, shownAt: time.Now()}
	if c.hasStatusLine() {
		m.every = statusEvery
	}
	return m
}

func (m *meter) update(p progress) {
	elapsed := time.Since(m.shownAt)
	if elapsed < m.every {
		return
	}
	rate := int64(float64(max(p.Done-m.shown, 0)) / elapsed.Seconds())
	m.shownAt, m.shown = time.Now(), p.Done
	line, attrs := fmt.Sprintf("%s: %d %s", m.doing, p.Done, m.units), []slog.Attr{slog.Int64(m.units, p.Done)}
	if p.Total > 0 {
		line = fmt.Sprintf("%s: %d of %d %s (%d%%)", m.doing, p.Done, p.Total, m.units, 100*p.Done/p.Total)
		attrs = append(attrs, slog.Int64("of", p.Total))
	}
	if m.every == statusEvery {
		m.console.showStatus(fmt.Sprintf("%s, %d a second", line, rate))
	} else {
		m.console.log.LogAttrs(context.Background(), slog.LevelInfo, m.doing, append(attrs, slog.Int64("per_second", rate))...)
	}
}

func (m *meter) clear() { m.console.showStatus("") }

// above returns a writer whose text takes the place of the meter's line.
func (m *meter) above(w io.Writer) io.Writer {
	return writerFunc(func(p []byte) error {
		if len(p) == 0 {
			return nil
		}
		m.clear()
		_, err := w.Write(p)
		return err
	})
}

// A tallied store tells how far a scan of its dead letters has come.
type tallied struct {
	store.Store
	progress
	report func(progress)
}

// withProgress returns s as it is if nobody wants to know, or its size cannot be told.
func withProgress(ctx context.Context, s store.Store, report func(progress)) store.Store {
	if report == nil {
		return s
	}
	use, err := measure(ctx, s)
	if err != nil {
		return s
	}
	return &tallied{s, progress{Total: int64(use.dead.Records)}, report}
}

func (t *tallied) Scan(ctx context.Context, table string, after store.ID, limit int) ([]store.Record, error) {
	records, err := t.Store.Scan(ctx, table, after, limit)
	if table == layout.DeadTable {
		t.report(t.progress) // the page before has been dealt with
		t.Done = min(t.Done+int64(len(records)), t.Total)
	}
	return records, err
}

// showReplays shows how many events have been read from files, until stop is called.
func (r *runner) showReplays(engine *alerting.Engine) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var task sync.WaitGroup
	task.Go(func() {
		m := r.console.newMeter("reading the files", "events")
		defer m.clear()
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(m.every):
			}
			if read, more := r.replayed(engine); more {
				m.update(progress{Done: read})
			} else {
				m.clear()
			}
		}
	})
	return func() {
		cancel()
		task.Wait()
	}
}

// replayed counts the events read from regular files. A pipe may never end, so it is left out.
func (r *runner) replayed(engine *alerting.Engine) (read int64, more bool) {
	job, files := r.job.Load(), map[string]bool{}
	for _, feed := range job.Reads {
		if isFile(job.Config.Sources[feed.Name]) {
			if info, err := os.Stat(feed.File); err == nil && info.Mode().IsRegular() {
				files[feed.Name] = true
			}
		}
	}
	if len(files) == 0 {
		return 0, false
	}
	for _, s := range engine.Status().Sources {
		if files[s.Name] {
			read, more = read+s.Read, more || s.State == alerting.Reading || s.Unsettled > 0
		}
	}
	return read, more
}
