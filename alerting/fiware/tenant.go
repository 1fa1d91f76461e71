package fiware

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/cepheushost"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/document"
	ngsisource "github.com/tocsin/tocsin/source/ngsi"
)

// How long requests wait for a new engine to read. On a shared store it may never, as a standby.
const (
	startPatience   = 30 * time.Second
	standbyPatience = 2 * time.Second
)

// maxTenants bounds those that have a configuration, and so an engine.
const maxTenants = 10_000

// A tenant runs one configuration after another.
type tenant struct {
	name  tenantName
	store store.Store
	log   *slog.Logger

	// changing is held from saving a configuration until it runs.
	changing sync.Mutex
	revision string
	// gate is held by each request for reading, and by a switch for writing.
	gate sync.RWMutex
	// During a switch, leaving still knows the subscriptions that current has yet to load.
	current, leaving atomic.Pointer[run]
}

// A run is one configuration's engine.
type run struct {
	doc    *document.Node
	job    *config.Job
	engine *alerting.Engine
	source *ngsisource.Source

	stop context.CancelFunc
	done chan struct{}
	err  error // once done
}

// An engineFailure is why an engine ended that was not told to.
type engineFailure struct{ error }

func (f engineFailure) Unwrap() error { return f.error }

// find returns nil for a tenant that has never had a configuration.
func (s *Service) find(name tenantName) *tenant {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.tenants[name]
}

func (s *Service) findOrAdd(name tenantName) *tenant {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tenants[name] == nil {
		s.tenants[name] = &tenant{name: name, store: name.part(s.cfg.Store), log: s.logOf(name)}
	}
	return s.tenants[name]
}

func (s *Service) hasRoomFor(name tenantName) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	others := 0
	for _, t := range s.tenants {
		if t.name != name && t.running() != nil {
			others++
		}
	}
	return others < maxTenants
}

func (s *Service) logOf(name tenantName) *slog.Logger {
	if s.cfg.MultiTenant {
		return s.cfg.Logger.With("tenant", name.String())
	}
	return s.cfg.Logger
}

// watchedAs returns the name under which observers know a tenant's engine.
func (s *Service) watchedAs(name tenantName) string {
	if s.cfg.MultiTenant {
		return name.String()
	}
	return ""
}

// running returns nil if t is, or has no configuration.
func (t *tenant) running() *run {
	if t == nil {
		return nil
	}
	return t.current.Load()
}

// prepare finds every mistake in a configuration, and changes nothing.
func (s *Service) prepare(name tenantName, doc *document.Node) (*run, error) {
	log := s.logOf(name)
	job, err := load(doc, log)
	if err != nil {
		return nil, err
	}
	job.Reads = nil // the listener is the service's, whatever the host says
	cfg := job.Config
	cfg.Store, cfg.Instance, cfg.Logger = name.part(s.cfg.Store), s.cfg.Instance, log
	if cfg.Tracer = s.cfg.Tracer; s.cfg.Observers != nil {
		cfg.Observers = s.cfg.Observers(s.watchedAs(name))
	}
	r := &run{doc: doc, job: job, done: make(chan struct{})}
	r.source = cfg.Sources[cepheushost.SourceName].(*ngsisource.Source)
	r.engine, err = alerting.New(cfg)
	return r, err
}

func (r *run) hasEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// switchTo replaces what t runs with next, or with nothing. The caller holds t.changing.
func (s *Service) switchTo(t *tenant, next *run) {
	last := t.running()
	if s.life.Err() != nil || last != nil && next != nil && !last.hasEnded() && bytes.Equal(last.doc.AppendJSON(nil), next.doc.AppendJSON(nil)) {
		return
	}
	t.gate.Lock()
	defer t.gate.Unlock()
	t.leaving.Store(last)
	defer t.leaving.Store(nil)
	if last != nil {
		t.end(last, next != nil)
	}
	if t.current.Store(next); next != nil {
		s.start(t, next)
	}
}

// end stops a run. Its subscriptions go to an heir, or else end with it.
func (t *tenant) end(r *run, hasHeir bool) {
	r.source.KeepSubscriptions()
	r.stop()
	if <-r.done; r.err != nil {
		t.log.Warn("the last configuration did not stop cleanly", "error", r.err)
	}
	if !hasHeir {
		if err := r.source.Unsubscribe(context.Background()); err != nil {
			t.log.Warn("cannot end every subscription; the rest will expire", "error", err)
		}
	}
}

func (s *Service) start(t *tenant, r *run) {
	for _, warning := range r.job.Warnings {
		t.log.Warn(warning)
	}
	r.job.Log(t.log)
	var ctx context.Context
	ctx, r.stop = context.WithCancel(s.life)
	go func() {
		defer close(r.done)
		if s.cfg.Watch != nil {
			defer s.cfg.Watch(s.watchedAs(t.name), r.engine)()
		}
		r.err = r.engine.Run(ctx)
		t.log.Info("the engine has stopped", "counts", r.engine.Stats())
		switch {
		case r.err == nil || ctx.Err() != nil:
		case s.cfg.MultiTenant:
			t.log.Error("the engine failed; the tenant's requests get 503 until a configuration is posted", "error", r.err)
		default:
			s.fail(engineFailure{r.err})
		}
	}()
	patience := startPatience
	if t.store.Shared() {
		patience = standbyPatience
	}
	for end := time.Now().Add(patience); !r.source.Ready() && !r.hasEnded() && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
}

// all returns the tenants in the order of their names.
func (s *Service) all() []*tenant {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.SortedFunc(maps.Values(s.tenants), func(a, b *tenant) int { return strings.Compare(a.name.String(), b.name.String()) })
}

// awaitTenants waits for the engines, which end with the service's life.
func (s *Service) awaitTenants() error {
	var errs []error
	for _, t := range s.all() {
		t.changing.Lock()
		if r := t.running(); r != nil {
			<-r.done
			errs = append(errs, r.err)
		}
		t.changing.Unlock()
	}
	return errors.Join(errs...)
}
