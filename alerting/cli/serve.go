package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tocsin/tocsin/alerting/config"
)

// Secrets come in variables, as other users can see a command line.
const (
	tokenVariable = "TOCSIN_ADMIN_TOKEN" //nolint:gosec // a name
	keyVariable   = "TOCSIN_CONFIG_KEY"
	keyFile       = "config.key"
)

func (l *loader) hosting(d *desk) config.Hosting {
	return config.Hosting{
		Listen: l.opts.Listen, Store: d.store, Token: os.Getenv(tokenVariable),
		Key: os.Getenv(keyVariable), KeyFile: filepath.Join(l.opts.DataDir, keyFile),
	}
}

var errNoService = errors.New("this program has no format whose jobs can be posted to it")

// newService returns the service of a job's format or, for a job that is not
// served, one with no job to begin with. It does no I/O.
func (l *loader) newService(job *config.Job, h config.Hosting) (config.Service, error) {
	if job.Served != nil {
		h.File = job.Served.File
		return job.Served.Format.Serve(h)
	}
	for _, format := range l.registry.Formats {
		if format.Serve != nil {
			return format.Serve(h)
		}
	}
	return nil, errNoService
}

// A serviceWorker runs the service of a job that is served, or is still to be posted.
type serviceWorker struct {
	*runner
	life context.Context
}

func (w *serviceWorker) begin(life context.Context, job *config.Job) (err error) {
	if err := w.openStore(job); err != nil {
		return err
	}
	h, m := w.loader.hosting(w.desk), &w.monitor
	h.Instance, h.Logger, h.MultiTenant = w.instance, w.log, w.flags.multiTenant
	h.Watch, h.Observers, h.Tracer = m.watch, m.observers, m.tracer
	if w.desk.service, err = w.loader.newService(job, h); err != nil {
		return misuse{err}
	}
	w.log.Info("starting", "version", version(), "store", job.StoreName(), "instance", w.instance, "multi_tenant", h.MultiTenant)
	w.openDesk(life)
	w.life = life
	return nil
}

func (w *serviceWorker) change(ctx context.Context, job *config.Job) error {
	if job.Served == nil {
		return errNoService
	}
	return w.desk.service.ReplaceFile(ctx, job.Served.File)
}

func (w *serviceWorker) wait() error {
	defer w.log.Info("stopped")
	return w.desk.service.Run(w.life)
}

// forTenant returns the desk of a tenant, or of the job that has been posted last.
func (d *desk) forTenant(ctx context.Context, name string) (*desk, error) {
	switch {
	case d.service != nil:
	case name != "":
		return nil, misuse{fmt.Errorf("--tenant: the job on the store %s has no tenants", d.storeName())}
	case d.current != nil:
		return &desk{store: d.store, job: d.current(), live: d.live, name: d.storeName()}, nil
	default:
		return d, nil
	}
	s, job, err := d.service.Tenant(ctx, name)
	if err != nil {
		return nil, err
	}
	own := &desk{store: s, job: job, live: d.live, name: d.storeName()}
	if name != "" {
		own.name += ", tenant " + name
	}
	return own, nil
}
