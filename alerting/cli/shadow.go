package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/shown"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/internal/veil"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/file"
)

// shadowDeadBytes bounds dead letters that nobody can list, and that fill the heap.
const shadowDeadBytes = 16 << 20

// shadowing is the mode that runs a job beside whatever really serves it. It leaves
// the store and the data directory alone.
type shadowing struct {
	*runner
	printer printer
	// These hold the stand-in of each driver, so that a reload keeps it with the driver.
	sources map[source.Source]source.Source
	sinks   map[sink.Sink]*previewSink
}

func (s *shadowing) configure(job *config.Job) (alerting.Config, error) {
	cfg := job.Config
	cfg.Capacity.DeadBytes = shadowDeadBytes
	cfg.Sources, cfg.Sinks, cfg.Limits = map[string]source.Source{}, map[string]sink.Sink{}, map[string]alerting.Limits{}
	s.forgetAllBut(s.job.Load())
	s.printer.hide(cfg.Variables)
	var errs []error
	for _, from := range job.Reads {
		driver := job.Config.Sources[from.Name]
		switch shadower, ok := driver.(source.Shadower); {
		case s.sources[driver] != nil:
		case ok:
			s.sources[driver] = shadower.Shadow()
		case isFile(driver):
			s.sources[driver] = driver
		default:
			errs = append(errs, fmt.Errorf("--shadow: the source %q (%s) cannot be read without taking its events away", from.Name, from.Description))
		}
		cfg.Sources[from.Name] = s.sources[driver]
	}
	for name, driver := range job.Config.Sinks {
		if kept := s.sinks[driver]; kept == nil || kept.name != name {
			s.sinks[driver] = &previewSink{name, driver, &s.printer}
		}
		// One at a time keeps a destination's lines in the order of their events.
		cfg.Sinks[name], cfg.Limits[name] = s.sinks[driver], alerting.Limits{Concurrency: 1}
	}
	return cfg, errors.Join(errs...)
}

func (s *shadowing) forgetAllBut(running *config.Job) {
	s.sources, s.sinks = keepFor(running.Config.Sources, s.sources), keepFor(running.Config.Sinks, s.sinks)
}

func keepFor[D comparable, S any](drivers map[string]D, standIns map[D]S) map[D]S {
	kept := map[D]S{}
	for _, driver := range drivers {
		if standIn, ok := standIns[driver]; ok {
			kept[driver] = standIn
		}
	}
	return kept
}

func (*shadowing) open(_ context.Context, _ *config.Job, cfg *alerting.Config) (done func(), err error) {
	store := memory.New()
	cfg.Store = store
	return func() { _ = store.Close() }, nil
}

func (s *shadowing) announce(job *config.Job) {
	s.log.Info("starting as a shadow: nothing is sent or stored", "version", version(), "rules", len(job.Config.Rules), "switched_off", job.Off)
	for _, from := range job.Reads {
		s.log.Info("shadowing", "source", from.Name, "from", from.Description)
	}
	(&config.Job{Statements: job.Statements}).Log(s.log)
}

func isFile(s source.Source) bool {
	if wrapper, ok := s.(interface{ Unwrap() source.Source }); ok {
		s = wrapper.Unwrap()
	}
	_, ok := s.(*file.Source)
	return ok
}

// A printer writes the lines of several sinks, each whole.
type printer struct {
	mu  sync.Mutex
	out io.Writer
	// variables are those of every job so far, since one may still be at work, or come back.
	variables map[string]string
	veil      *veil.Veil
}

func (p *printer) hide(variables map[string]string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.Copy(p.variables, variables)
	p.veil = veil.New(p.variables)
}

// A previewSink prints what a sink would have sent.
type previewSink struct {
	name    string
	real    sink.Sink
	printer *printer
}

func (s *previewSink) Send(_ context.Context, n sink.Notification) (err error) {
	preview := n
	if previewer, ok := s.real.(sink.Previewer); ok {
		if preview, err = previewer.Preview(n); err != nil {
			return sink.Permanent(err)
		}
	}
	s.printer.mu.Lock()
	defer s.printer.mu.Unlock()
	return writeJSONLine(s.printer.out, lineOf(n.Rule, s.name, shown.Notification(s.printer.veil, s.real, n, preview)))
}
