package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tocsin/tocsin/alerting/config"
)

// A runner is what every way of running a job has in common.
type runner struct {
	loader  *loader
	flags   runFlags
	console *console
	log     *slog.Logger
	stdout  io.Writer
	monitor monitor
	job     atomic.Pointer[config.Job]

	// desk is nil, and instance empty, until a job needs the store.
	desk     *desk
	instance string
	// cleanups are called when the work has ended, the last one first.
	cleanups []func() error
}

// A worker runs one job after another.
type worker interface {
	// begin starts on the first job. The work ends with life.
	begin(life context.Context, job *config.Job) error
	// change is a [config.Reloading]'s Apply.
	change(ctx context.Context, job *config.Job) error
	// wait returns when the work has ended, by itself or with life.
	wait() error
}

func (r *runner) run(ctx context.Context, job *config.Job, hangups <-chan os.Signal) (err error) {
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			err = errors.Join(err, cleanup())
		}
	}()
	r.follow(job)
	if err := r.startMonitor(ctx); err != nil {
		return err
	}
	var w worker
	switch {
	case r.flags.shadow:
		w = newEngineWorker(r, &shadowing{runner: r, printer: printer{out: r.stdout, variables: map[string]string{}}})
	case r.flags.serves() || job.Served != nil:
		w = &serviceWorker{runner: r}
	default:
		w = newEngineWorker(r, delivering{r})
	}
	if err := w.begin(ctx, job); err != nil {
		return err
	}
	r.monitor.health.Start()

	reloads, stopReloads := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	tasks.Go(func() { r.reloadUntil(reloads, w, hangups) })
	defer tasks.Wait()
	defer stopReloads()
	return w.wait()
}

// follow makes job the one that the desk and the log go by.
func (r *runner) follow(job *config.Job) {
	r.job.Store(job)
	r.console.suggestLevel(job.LogLevel)
}

func (r *runner) reloadUntil(ctx context.Context, w worker, hangups <-chan os.Signal) {
	reloader, err := r.loader.registry.NewReloader(r.job.Load(), config.Reloading{
		NoWatch: r.flags.noWatch, Settle: r.flags.settle, Logger: r.log, Report: r.monitor.reportReload,
		Apply: func(ctx context.Context, job *config.Job) error {
			err := w.change(ctx, job)
			if err == nil {
				r.follow(job)
			}
			return err
		},
	})
	if err == nil {
		var watching sync.WaitGroup
		watching.Go(func() { reloader.Run(ctx) })
		defer watching.Wait()
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
			if err != nil {
				r.log.Warn("SIGHUP: there is no file to reload")
			} else {
				_ = reloader.Reload(ctx) // it logs what came of it
			}
		}
	}
}

func (r *runner) atExit(cleanup func()) {
	r.cleanups = append(r.cleanups, func() error { cleanup(); return nil })
}

// openStore opens the job's store, and names the runner.
func (r *runner) openStore(job *config.Job) error {
	s, err := job.OpenStore()
	if err != nil {
		return fmt.Errorf("opening the store: %w", err)
	}
	r.desk = &desk{store: s, job: job, live: true, current: r.job.Load}
	r.cleanups = append(r.cleanups, r.desk.Close)

	name, release, err := claimInstance(r.loader.opts.DataDir)
	if err != nil {
		r.log.Warn("this runner's name is random, so after a crash its work waits to be taken over; give it a writable --data-dir", "cause", err)
	}
	r.instance = name
	r.atExit(release)
	return nil
}

// openDesk lets the dead and silence commands reach the store.
func (r *runner) openDesk(ctx context.Context) {
	if stop, err := serveControl(r.loader.opts.DataDir, r.instance, r.desk); err != nil {
		r.log.Warn("there is no control socket, so the dead and silence commands cannot reach this runner; give it a writable --data-dir", "cause", err)
	} else {
		r.atExit(stop)
	}
	r.desk.logUse(ctx, r.log)
}
