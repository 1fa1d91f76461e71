package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
)

// A mode is what an engine is run for: delivering, or shadowing.
type mode interface {
	// configure returns the job's Config as the engine is to have it.
	configure(job *config.Job) (alerting.Config, error)
	// open completes the Config of a new engine. Done is called once that has stopped.
	open(ctx context.Context, job *config.Job, cfg *alerting.Config) (done func(), err error)
	announce(job *config.Job)
}

// An engineWorker has an engine for as long as a rule is switched on. One with no
// rule would make dead letters of all the deliveries that wait in the store.
type engineWorker struct {
	*runner
	mode mode
	life context.Context

	mu      sync.Mutex
	current *engineRun // nil while idle
	over    bool
	// ended has room for word of the one engine that ends by itself.
	ended chan struct{}
}

type engineRun struct {
	engine *alerting.Engine
	stop   context.CancelFunc
	done   chan struct{}
	err    error // once done
}

func newEngineWorker(r *runner, m mode) *engineWorker {
	return &engineWorker{runner: r, mode: m, ended: make(chan struct{}, 1)}
}

func (w *engineWorker) begin(life context.Context, job *config.Job) error {
	w.life = life
	for _, warning := range job.Warnings {
		w.log.Warn(warning)
	}
	return w.change(life, job)
}

func (w *engineWorker) change(ctx context.Context, job *config.Job) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over {
		return alerting.ErrStopped
	}
	if job.IsIdle() {
		if err := w.halt(); err != nil {
			w.log.Warn("the last job did not stop cleanly", "error", err)
		}
		// Exiting would only have a supervisor start the runner again.
		w.log.Warn("no rule is switched on: idle until stopped or reloaded")
		return nil
	}
	cfg, err := w.mode.configure(job)
	if err != nil {
		return misuse{err}
	}
	if w.current != nil {
		return w.current.engine.Reload(ctx, cfg)
	}
	return w.start(job, cfg)
}

func (w *engineWorker) start(job *config.Job, cfg alerting.Config) error {
	done, err := w.mode.open(w.life, job, &cfg)
	if err != nil {
		return err
	}
	cfg.Logger, cfg.Observers, cfg.Tracer = w.log, w.monitor.observers(""), w.monitor.tracer
	engine, err := alerting.New(cfg)
	if err != nil {
		done()
		return misuse{err}
	}
	w.mode.announce(job)
	ctx, stop := context.WithCancel(w.life)
	run, release := &engineRun{engine: engine, stop: stop, done: make(chan struct{})}, w.monitor.watch("", engine)
	w.current = run
	go func() {
		defer close(run.done)
		stopProgress := w.showReplays(engine)
		run.err = engine.Run(ctx)
		stopProgress()
		release()
		done()
		w.log.Info("stopped", "counts", engine.Stats())
		if ctx.Err() == nil {
			w.ended <- struct{}{}
		}
	}()
	return nil
}

// halt stops the engine, if there is one, and returns how it ended. The caller holds w.mu.
func (w *engineWorker) halt() error {
	run := w.current
	if run == nil {
		return nil
	}
	w.current = nil
	run.stop()
	<-run.done
	return run.err
}

func (w *engineWorker) wait() error {
	select {
	case <-w.ended:
	case <-w.life.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over = true; w.current == nil {
		w.log.Info("stopped")
	}
	return w.halt()
}

// delivering is the usual mode.
type delivering struct{ *runner }

func (delivering) configure(job *config.Job) (alerting.Config, error) { return job.Config, nil }

func (d delivering) open(ctx context.Context, job *config.Job, cfg *alerting.Config) (done func(), err error) {
	if d.desk == nil {
		if err := d.openStore(job); err != nil {
			return nil, err
		}
		d.openDesk(ctx)
	} else if name := job.StoreName(); name != d.desk.job.StoreName() { // the job that opened it was refused
		return nil, fmt.Errorf("the store cannot change from %s to %s without a restart", d.desk.job.StoreName(), name)
	}
	cfg.Store, cfg.Instance = d.desk.store, d.instance
	leave := func() {}
	if job.Redundancy != nil {
		if cfg.Duty, leave, err = joinPair(ctx, job.Redundancy, d.desk.store, d.log); err != nil {
			return nil, err
		}
	}
	return func() {
		leave()
		d.desk.logUse(context.WithoutCancel(ctx), d.log)
	}, nil
}

func (d delivering) announce(job *config.Job) {
	d.log.Info("starting", "version", version(), "rules", len(job.Config.Rules), "switched_off", job.Off, "store", job.StoreName(), "instance", d.instance)
	job.Log(d.log)
}
