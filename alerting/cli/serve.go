package cli

import (
	"context"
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

// serviceStarter starts the service of a job that is served, or is still to be posted.
func (r *runner) serviceStarter(l *loader, multiTenant bool) starter {
	return func(d *desk, instance string) (func(context.Context) error, error) {
		h, log := l.hosting(d), r.log
		h.Instance, h.Logger, h.MultiTenant, h.Watch = instance, log, multiTenant, r.monitor.watch
		var err error
		if d.service, err = l.registry.NewService(d.job, h); err != nil {
			return nil, err
		}
		log.Info("starting", "store", d.job.StoreName(), "instance", instance, "multi_tenant", multiTenant)
		return func(ctx context.Context) error {
			defer log.Info("stopped")
			return d.service.Run(ctx)
		}, nil
	}
}

// forTenant returns the desk of a tenant, or of the job that has been posted last.
func (d *desk) forTenant(ctx context.Context, name string) (*desk, error) {
	if d.service == nil && name != "" {
		return nil, misuse{fmt.Errorf("--tenant: the job on the store %s has no tenants", d.storeName())}
	} else if d.service == nil {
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
