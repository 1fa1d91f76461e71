package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/file"
)

// shadowDeadBytes bounds dead letters that nobody can list, and that fill the heap.
const shadowDeadBytes = 16 << 20

// runShadow runs the job beside whatever really serves it. It leaves the store
// and the data directory alone.
func (r *runner) runShadow(ctx context.Context, job *config.Job, out io.Writer) (err error) {
	cfg, log := job.Config, r.log
	if cfg.Sources, err = shadowsOf(job); err != nil {
		return misuse{err}
	}
	cfg.Store, cfg.Logger, cfg.Capacity.DeadBytes = memory.New(), log, shadowDeadBytes
	defer cfg.Store.Close()

	p := &printer{out: out}
	cfg.Sinks, cfg.Limits = map[string]sink.Sink{}, map[string]alerting.Limits{}
	for name, s := range job.Config.Sinks {
		// One at a time keeps a destination's lines in the order of their events.
		cfg.Sinks[name], cfg.Limits[name] = p.inPlaceOf(name, s), alerting.Limits{Concurrency: 1}
	}
	engine, err := alerting.New(cfg)
	if err != nil {
		return misuse{err}
	}
	log.Info("starting as a shadow: nothing is sent or stored", "rules", len(cfg.Rules), "switched_off", job.Off)
	for _, from := range job.Reads {
		log.Info("shadowing", "source", from.Name, "from", from.Description)
	}
	job.LogStatements(log)
	defer r.monitor.watch("", engine)()
	r.monitor.started.Store(true)
	err = engine.Run(ctx)
	log.Info("stopped", "counts", engine.Stats())
	return err
}

func shadowsOf(job *config.Job) (map[string]source.Source, error) {
	shadows := map[string]source.Source{}
	var errs []error
	for _, from := range job.Reads {
		s := job.Config.Sources[from.Name]
		if shadower, ok := s.(source.Shadower); ok {
			shadows[from.Name] = shadower.Shadow()
		} else if isFile(s) {
			shadows[from.Name] = s
		} else {
			errs = append(errs, fmt.Errorf("--shadow: the source %q (%s) cannot be read without taking its events away", from.Name, from.Description))
		}
	}
	return shadows, errors.Join(errs...)
}

func isFile(s source.Source) bool {
	if diverted, ok := s.(interface{ Unwrap() source.Source }); ok {
		s = diverted.Unwrap()
	}
	_, ok := s.(*file.Source)
	return ok
}

// A printer writes the lines of several sinks, each whole.
type printer struct {
	mu  sync.Mutex
	out io.Writer
}

func (p *printer) inPlaceOf(name string, s sink.Sink) sink.Func {
	return func(_ context.Context, n sink.Notification) (err error) {
		trial := alerting.Trial{Rule: n.Rule, To: name, Notification: n}
		if previewer, ok := s.(sink.Previewer); ok {
			if trial.Notification, err = previewer.Preview(n); err != nil {
				return sink.Permanent(err)
			}
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		return writeJSONLine(p.out, lineOf(trial))
	}
}
