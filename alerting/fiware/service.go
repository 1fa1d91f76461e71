// Package fiware stands in for FIWARE Cepheus CEP: one listener takes NGSI
// updates and notifications, and the configurations that say what to do with them.
//
// Each tenant has an engine of its own, on its own part of the store. A new
// configuration restarts that engine while the tenant's requests wait.
// docs/cepheus.md describes the API.
package fiware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/cepheus"
	"github.com/tocsin/tocsin/alerting/internal/cepheushost"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/httpserve"
)

const defaultAddress = "127.0.0.1:8080"

// Config is what a [Service] is made of.
type Config struct {
	// Store keeps the configurations and all that their engines keep. The host closes it.
	Store store.Store `yaml:"store" validate:"-"`
	// File is the default tenant's configuration, if it has one to begin with. One
	// that was posted later wins for as long as File stays as it was then.
	File []byte `yaml:"file"`
	// Address is where to listen. The default follows the host in File, and is 127.0.0.1:8080 with none.
	Address string `yaml:"address" validate:"excluded_with=NoListener"`
	// NoListener is for a host that mounts the Service in its own server.
	NoListener bool `yaml:"no_listener"`
	// MultiTenant tells tenants apart by Fiware-Service and Fiware-ServicePath, which are otherwise ignored.
	MultiTenant bool `yaml:"multi_tenant"`
	// Token is what the configuration API demands. Without one it answers only loopback callers.
	Token string `yaml:"token"`
	// Key seals a posted configuration that holds a secret. Without it, a random
	// one is kept in KeyFile. With neither, such a configuration cannot be posted.
	Key     string `yaml:"key" validate:"omitempty,min=16"`
	KeyFile string `yaml:"key_file"`
	// Instance and Logger are as in an engine's Config.
	Instance string       `yaml:"instance"`
	Logger   *slog.Logger `yaml:"-" validate:"-"`
	// Watch, if set, is given each engine as it starts, with its tenant's name if MultiTenant, and release is called
	// when it has stopped. A Prometheus collector has such a method.
	Watch func(name string, e *alerting.Engine) (release func()) `yaml:"-" validate:"-"`
	// Observers, if set, returns those of the engine that will be watched under a name.
	Observers func(name string) []alerting.Observer `yaml:"-" validate:"-"`
	// Tracer is every engine's.
	Tracer alerting.Tracer `yaml:"-" validate:"-"`
}

// A Service runs configurations. It is also an [http.Handler].
type Service struct {
	cfg     Config
	file    atomic.Pointer[document.Node] // nil if there is none
	chosen  string                        // what chose the address
	server  *httpserve.Server
	guard   guard
	records *records

	ran     atomic.Bool
	started chan struct{} // closed once the stored configurations run
	life    context.Context
	fail    context.CancelCauseFunc

	mu      sync.RWMutex
	tenants map[tenantName]*tenant
}

// Format is [cepheus.Format] for a runner, which then runs such a file as a Service.
func Format() config.Format {
	f := cepheus.Format()
	f.Serve = func(h config.Hosting) (config.Service, error) {
		return newService(h.File, Config{
			Store: h.Store, Address: h.Listen, MultiTenant: h.MultiTenant, Token: h.Token,
			Key: h.Key, KeyFile: h.KeyFile, Instance: h.Instance, Logger: h.Logger,
			Watch: h.Watch, Observers: h.Observers, Tracer: h.Tracer,
		})
	}
	return f
}

// New checks cfg and returns a Service. It does no I/O.
func New(cfg Config) (*Service, error) {
	if cfg.File == nil {
		return newService(nil, cfg)
	}
	file, err := document.Parse("file", cfg.File)
	if err != nil {
		return nil, err
	}
	return newService(file, cfg)
}

func newService(file *document.Node, cfg Config) (s *Service, err error) {
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default())
	s = &Service{cfg: cfg, started: make(chan struct{}), tenants: map[tenantName]*tenant{}}
	s.file.Store(file)
	errs := []error{check.Struct(cfg)}
	if cfg.Store == nil {
		errs = append(errs, check.Fieldf("store", "is required"))
	}
	if cfg.Token != "" && strings.TrimSpace(cfg.Token) == "" {
		errs = append(errs, check.Fieldf("token", "must not be blank"))
	}
	if file != nil {
		_, err := load(file, cfg.Logger)
		errs = append(errs, err)
	}
	s.guard, s.records = newGuard(cfg.Token), newRecords(cfg)
	s.server, err = httpserve.New(httpserve.Config{Address: s.chooseAddress(), Ready: s.takesEvents}, s.handle)
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Service) chooseAddress() (address string) {
	switch {
	case s.cfg.NoListener:
	case s.cfg.Address != "":
		address, s.chosen = s.cfg.Address, "--listen"
	case s.file.Load() != nil:
		address, _ = cepheushost.Address(s.file.Load().Get("host").Value()) // load tells of a mistake
		s.chosen = "the file's host"
	default:
		address, s.chosen = defaultAddress, "default"
	}
	return address
}

// Run serves until ctx is done, and then stops every engine as [alerting.Engine.Run]
// does. It fails if it cannot listen or, with one tenant, if that one's engine
// fails. It can be called once.
func (s *Service) Run(ctx context.Context) (err error) {
	if s.ran.Swap(true) {
		return errors.New("fiware: the service has already been run")
	}
	s.life, s.fail = context.WithCancelCause(ctx)
	defer s.fail(nil)
	defer func() { err = errors.Join(err, s.server.Close()) }()
	if err := s.server.Listen(ctx, s.cfg.Logger); err != nil {
		return err
	}
	s.cfg.Logger.Info("serving NGSI and the configuration API", "address_from", cmp.Or(s.chosen, "the host's server"), "api_answers", s.guard.String())

	if stored, err := s.recall(s.life); err == nil {
		if err := s.server.Open(s.life, s.cfg.Logger); err != nil {
			return err
		}
		s.catchUp(stored)
		close(s.started)
		s.follow()
	}
	<-s.life.Done()
	err = s.awaitTenants()
	if failure, ok := errors.AsType[engineFailure](context.Cause(s.life)); ok {
		return failure
	}
	return err
}

// Addr returns the address that s listens on, or nil if it does not.
func (s *Service) Addr() net.Addr { return s.server.Addr() }

// Ready returns a channel that is closed once requests are answered.
func (s *Service) Ready() <-chan struct{} { return s.started }

// ServeHTTP serves through a host's own server, with the listener's checks and answers.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.server.ServeHTTP(w, r) }

// Tenant implements [config.Service]. A name is a service and its path, as in "city/north".
func (s *Service) Tenant(ctx context.Context, name string) (store.Store, *config.Job, error) {
	wanted, err := parseTenant(name)
	if err != nil {
		return nil, nil, err
	}
	if r := s.find(wanted).running(); r != nil {
		return wanted.part(s.cfg.Store), r.job, nil
	}
	r, err := s.records.get(ctx, wanted)
	if err != nil {
		return nil, nil, err
	}
	if r.Revision == "" && wanted != defaultTenant {
		return nil, nil, fmt.Errorf("there is no tenant %s", wanted)
	}
	// Without its job, a tenant's letters and silences can still be tended.
	job := new(config.Job)
	if doc, err := s.documentOf(r); err == nil && doc != nil {
		if loaded, err := load(doc, s.cfg.Logger); err == nil {
			job = loaded
		}
	}
	return wanted.part(s.cfg.Store), job, nil
}
