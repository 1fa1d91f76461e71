package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
)

func runCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [FILE...]",
		Short: "Read events and deliver notifications",
		Long: "Run works until every source has ended, or until SIGINT or SIGTERM. It then finishes what\n" +
			"it has read; a second signal ends it at once. With no file, variables make the job.",
		Example: "  tocsin run tocsin.yaml\n" +
			"  tocsin run --allow-host 10.0.0.0/8 --store redis://cache:6379/2 history-processor.yaml\n" +
			"  tocsin run --multi-tenant --listen 127.0.0.1:8080",
	}
	loader := newLoader(registry, cmd)
	shadow := cmd.Flags().Bool("shadow", false, "watch the sources without taking their events, and print what would be sent instead of sending it")
	await := cmd.Flags().Bool("await-config", false, "start with no file, and run the Cepheus configuration that is posted or was stored")
	multiTenant := cmd.Flags().Bool("multi-tenant", false, "run a Cepheus configuration for each Fiware-Service and Fiware-ServicePath that has posted one")
	metrics := cmd.Flags().String("metrics", "", "`address` at which to serve /metrics, /healthz and /readyz, such as 127.0.0.1:9464")
	cmd.MarkFlagsMutuallyExclusive("shadow", "await-config")
	cmd.MarkFlagsMutuallyExclusive("shadow", "multi-tenant")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		// A second signal has its usual effect, unless it is a supervisor's echo of the first.
		context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })

		serves := *await || *multiTenant
		job, err := loadToRun(loader, files, serves)
		if err != nil {
			return err
		}
		log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: job.LogLevel}))
		slog.SetLogLoggerLevel(job.LogLevel) // for the drivers' client libraries
		r := &runner{dataDir: loader.opts.DataDir, log: log}
		stopMonitor, err := r.monitor.serve(ctx, registry, *metrics, log)
		if err != nil {
			return err
		}
		defer stopMonitor()

		if serves || job.IsServed() && !*shadow {
			return r.run(ctx, job, r.serviceStarter(loader, *multiTenant))
		}
		for _, warning := range job.Warnings {
			log.Warn(warning)
		}
		if len(job.Config.Rules) == 0 {
			// Exiting would only have a supervisor start the runner again.
			log.Warn("no rule is switched on: idle until stopped")
			r.monitor.started.Store(true)
			<-ctx.Done()
			log.Info("stopped")
			return nil
		}
		if *shadow {
			return r.runShadow(ctx, job, cmd.OutOrStdout())
		}
		return r.run(ctx, job, r.startEngine)
	}
	return cmd
}

// loadToRun loads the files, which a runner that serves jobs to be posted can do without.
func loadToRun(l *loader, files []string, serves bool) (*config.Job, error) {
	if serves && len(files) == 0 {
		job, err := l.registry.LoadStore(l.options(nil))
		if err != nil {
			return nil, misuse{err}
		}
		return job, nil
	}
	job, err := l.loadRunnable(files)
	if err == nil && serves && !job.IsServed() {
		return nil, misuse{errors.New("--await-config and --multi-tenant take one Cepheus file, or none")}
	}
	return job, err
}

// A runner is what every way of running a job has in common.
type runner struct {
	dataDir string
	log     *slog.Logger
	monitor monitor
}

// A starter checks and logs what is about to work on the desk's store, and returns that work.
type starter func(d *desk, instance string) (work func(context.Context) error, err error)

func (r *runner) run(ctx context.Context, job *config.Job, start starter) (err error) {
	dataDir, log := r.dataDir, r.log
	d := &desk{job: job, live: true}
	if d.store, err = job.OpenStore(); err != nil {
		return fmt.Errorf("opening the store: %w", err)
	}
	defer func() { err = errors.Join(err, d.Close()) }()

	name, release, err := claimInstance(dataDir)
	if err != nil {
		log.Warn("this runner's name is random, so after a crash its work waits to be taken over; give it a writable --data-dir", "cause", err)
	}
	defer release()

	work, err := start(d, name)
	if err != nil {
		return misuse{err}
	}
	if stop, err := serveControl(dataDir, name, d); err != nil {
		log.Warn("there is no control socket, so the dead and silence commands cannot reach this runner; give it a writable --data-dir", "cause", err)
	} else {
		defer stop()
	}
	d.logUse(ctx, log)
	r.monitor.started.Store(true)
	return work(ctx)
}

func (r *runner) startEngine(d *desk, instance string) (work func(context.Context) error, err error) {
	job, cfg, log := d.job, d.job.Config, r.log
	cfg.Store, cfg.Instance, cfg.Logger = d.store, instance, log
	var pair *side
	if job.Redundancy != nil {
		if pair, err = newSide(job.Redundancy, d.store, log); err != nil {
			return nil, err
		}
		cfg.Duty = pair
	}
	engine, err := alerting.New(cfg)
	if err != nil {
		return nil, err
	}
	log.Info("starting", "rules", len(cfg.Rules), "switched_off", job.Off, "store", job.StoreName(), "instance", instance)
	job.Log(log)
	work = func(ctx context.Context) error {
		defer r.monitor.watch("", engine)()
		err := engine.Run(ctx)
		d.logUse(context.WithoutCancel(ctx), log)
		log.Info("stopped", "counts", engine.Stats())
		return err
	}
	if pair != nil {
		work = pair.around(work)
	}
	return work, nil
}
