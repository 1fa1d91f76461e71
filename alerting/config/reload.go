package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/check"
)

const (
	// DefaultSettle is how long changed files must stay as they are, unless told otherwise.
	DefaultSettle = time.Second
	// askedSettle is shorter, since whoever asks for a reload has finished writing.
	askedSettle = 50 * time.Millisecond
)

// Reloading says how a [Reloader] works.
type Reloading struct {
	// Apply puts a job in place of the running one, as a rule by giving its Config to
	// [alerting.Engine.Reload]. After an error the running job must be as it was.
	// Calls never overlap.
	Apply func(ctx context.Context, job *Job) error
	// NoWatch leaves it to [Reloader.Reload] to notice that the files have changed.
	NoWatch bool
	// Settle is how long changed files must stay as they are before they are taken
	// to be whole. The default is [DefaultSettle].
	Settle time.Duration
	// Report, if set, is told why the files are not what runs, and nil once they are.
	Report func(problem error)
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// A Reloader keeps a running job in step with its files. Each source, sink and
// program of statements whose settings are unchanged stays the very same value, so
// an engine keeps it as it is. Its methods are safe for concurrent use.
type Reloader struct {
	registry *Registry
	cfg      Reloading
	job      atomic.Pointer[Job]
	alarm    chan struct{}

	mu sync.Mutex // held for a whole reload
	// tried is the files as they were last read, whatever came of it.
	tried fileSet
}

// NewReloader returns a Reloader for a job that r has loaded. It does no I/O.
func (r *Registry) NewReloader(running *Job, cfg Reloading) (*Reloader, error) {
	var errs []error
	if cfg.Apply == nil {
		errs = append(errs, check.Fieldf("apply", "is required"))
	}
	if cfg.Settle < 0 {
		errs = append(errs, check.Fieldf("settle", "must not be negative"))
	}
	if running.recipe == nil {
		errs = append(errs, ErrNoJob)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	cfg.Settle, cfg.Logger = cmp.Or(cfg.Settle, DefaultSettle), cmp.Or(cfg.Logger, slog.Default())
	if cfg.Report == nil {
		cfg.Report = func(error) {}
	}
	l := &Reloader{registry: r, cfg: cfg, alarm: make(chan struct{}, 1), tried: running.files}
	l.job.Store(running)
	return l, nil
}

// Job returns the job that runs now.
func (l *Reloader) Job() *Job { return l.job.Load() }

// Run reloads whenever the files have changed, until ctx is done. If a source that
// a reload has brought fails for good, it goes back to the job that ran before.
// Files that are refused are not tried again until they change.
func (l *Reloader) Run(ctx context.Context) {
	var ticks <-chan time.Time
	if !l.cfg.NoWatch {
		ticker := time.NewTicker(max(l.cfg.Settle/2, 10*time.Millisecond))
		defer ticker.Stop()
		ticks = ticker.C
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.alarm:
			l.goBack(ctx)
		case <-ticks:
			if l.filesChanged() {
				_ = l.reload(ctx, l.cfg.Settle, l.filesChanged) // it is logged and reported
			}
		}
	}
}

// Reload reads the files again, once nothing is writing them, and applies the job.
// It logs what has changed or else every mistake, which the error joins.
func (l *Reloader) Reload(ctx context.Context) error {
	return l.reload(ctx, min(askedSettle, l.cfg.Settle), func() bool { return true })
}

func (l *Reloader) lastTried() fileSet {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tried
}

func (l *Reloader) filesChanged() bool {
	tried := l.lastTried()
	return !tried.equal(tried.now())
}

// reload gives up, with no error, if it is no longer wanted once the files have settled.
func (l *Reloader) reload(ctx context.Context, settle time.Duration, wanted func() bool) error {
	for {
		settled, err := l.awaitStillness(ctx, settle)
		if err != nil || !wanted() {
			return err
		}
		if whole, err := l.attempt(ctx, settled); whole {
			return err
		}
	}
}

// awaitStillness returns the files once they have not changed for a while, and have no writer.
func (l *Reloader) awaitStillness(ctx context.Context, settle time.Duration) (fileSet, error) {
	files := l.lastTried().now()
	for told := false; ; {
		if err := backoff.Sleep(ctx, settle); err != nil {
			return files, err
		}
		before := files
		if files = files.now(); !files.equal(before) {
			continue
		}
		path := files.beingWritten()
		if path == "" {
			return files, nil
		}
		if !told {
			told = true
			l.cfg.Logger.Info("waiting to reload until a file is no longer open for writing", "file", path)
		}
	}
}

// attempt changes nothing, and reports false, if a file changed as it was read.
func (l *Reloader) attempt(ctx context.Context, settled fileSet) (whole bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	running := l.Job()
	for _, path := range running.recipe.opts.Files {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			l.tried = settled
			return true, l.refuse(fmt.Errorf("%s is not a regular file, so it cannot be read again", path))
		}
	}
	b := newBuilder(l.registry, newRecipe(running.recipe.opts))
	b.succeed(running, l.alarm)
	_, err = b.load(false)
	next := b.job
	if !settled.equal(settled.now()) || !next.files.equal(next.files.now()) {
		next.discard(running)
		return false, nil
	}
	if l.tried = next.files; err == nil && next.isSameAs(running) {
		next.discard(running)
		l.cfg.Report(nil)
		l.cfg.Logger.Info("nothing to reload: the files hold the job that runs")
		return true, nil
	}
	if err := l.apply(ctx, next, err); err != nil {
		if ctx.Err() != nil {
			return true, err
		}
		return true, l.refuse(err)
	}
	l.cfg.Report(nil)
	l.logChange(ctx, "reloaded", running)
	return true, nil
}

// apply runs next unless it has mistakes, and otherwise closes its new drivers.
func (l *Reloader) apply(ctx context.Context, next *Job, mistakes error) (err error) {
	running := l.Job()
	defer func() {
		if err != nil {
			next.discard(running)
		}
	}()
	if mistakes != nil {
		return mistakes
	}
	if err := next.checkFixed(running); err != nil {
		return err
	}
	if err := next.inheritStore(ctx, running); err != nil {
		return err
	}
	if err := l.cfg.Apply(context.WithValue(ctx, applying{}, true), next); err != nil {
		return err
	}
	l.job.Store(next)
	return nil
}

func (l *Reloader) refuse(err error) error {
	mistakes := check.Split(err)
	l.cfg.Report(fmt.Errorf("the files were refused, and the last good job goes on: %w", err))
	for _, mistake := range mistakes {
		l.cfg.Logger.Error("cannot reload", "mistake", mistake.Error())
	}
	l.cfg.Logger.Error("the reload is refused, and the last good job goes on", "mistakes", len(mistakes))
	return err
}

// goBack undoes the reload that brought a source which has failed.
func (l *Reloader) goBack(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	failed := l.Job()
	t, cause := failed.failedTrial()
	if t == nil { // a later reload has removed it
		return
	}
	b := newBuilder(l.registry, t.before)
	b.succeed(failed, nil)
	_, mistakes := b.load(false)
	if err := l.apply(ctx, b.job, mistakes); err != nil {
		l.cfg.Report(fmt.Errorf("%w; and the last good job cannot be run again: %w", cause, err))
		l.cfg.Logger.Error("cannot go back to the last good job", "cause", cause, "error", err)
		return
	}
	l.cfg.Report(fmt.Errorf("the reload was taken back, as %w", cause))
	l.cfg.Logger.Error("the reload is taken back", "cause", cause)
	l.logChange(ctx, "went back to the last good job", failed)
}

func (l *Reloader) logChange(ctx context.Context, message string, earlier *Job) {
	job, log := l.Job(), l.cfg.Logger
	job.logSince(earlier, log)
	log.LogAttrs(ctx, slog.LevelInfo, message, append([]slog.Attr{slog.Int("rules", len(job.Config.Rules))}, job.changesSince(earlier)...)...)
}
