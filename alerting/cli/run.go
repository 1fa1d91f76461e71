package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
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
			"  tocsin run --allow-host 10.0.0.0/8 --store redis://cache:6379/2 history-processor.yaml",
	}
	loader := newLoader(registry, cmd)
	shadow := cmd.Flags().Bool("shadow", false, "watch the sources without taking their events, and print what would be sent instead of sending it")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		// A second signal has its usual effect, unless it is a supervisor's echo of the first.
		context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })

		job, err := loader.load(files)
		if err != nil {
			return err
		}
		log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		for _, warning := range job.Warnings {
			log.Warn(warning)
		}
		if len(job.Config.Rules) == 0 {
			// Exiting would only have a supervisor start the runner again.
			log.Warn("no rule is switched on: idle until stopped")
			<-ctx.Done()
			log.Info("stopped")
			return nil
		}
		if *shadow {
			return runShadow(ctx, job, cmd.OutOrStdout(), log)
		}
		return run(ctx, job, loader.opts.DataDir, log)
	}
	return cmd
}

func run(ctx context.Context, job *config.Job, dataDir string, log *slog.Logger) (err error) {
	defer runtime.KeepAlive(ballast())
	cfg := job.Config
	if cfg.Store, err = job.OpenStore(); err != nil {
		return fmt.Errorf("opening the store: %w", err)
	}
	defer func() { err = errors.Join(err, cfg.Store.Close()) }()

	name, release, err := claimInstance(dataDir)
	if err != nil {
		log.Warn("this runner's name is random, so after a crash its work waits to be taken over; give it a writable --data-dir", "cause", err)
	}
	defer release()
	cfg.Instance, cfg.Logger = name, log

	engine, err := alerting.New(cfg)
	if err != nil {
		return misuse{err}
	}
	d := &desk{store: cfg.Store, job: job, live: true}
	log.Info("starting", "rules", len(cfg.Rules), "switched_off", job.Off, "store", job.StoreName(), "instance", name)
	for _, from := range job.Reads {
		log.Info("reading", "source", from.Name, "from", from.Description)
	}
	logStatements(job, log)
	for _, to := range job.Sends {
		log.Info("sending", "sink", to.Name, "to", to.Description)
	}
	if stop, err := serveControl(dataDir, name, d); err != nil {
		log.Warn("there is no control socket, so the dead and silence commands cannot reach this runner; give it a writable --data-dir", "cause", err)
	} else {
		defer stop()
	}
	d.logUse(ctx, log)
	err = engine.Run(ctx)
	d.logUse(context.WithoutCancel(ctx), log)
	log.Info("stopped", "counts", engine.Stats())
	return err
}

func logStatements(job *config.Job, log *slog.Logger) {
	for _, s := range job.Statements {
		if s.Name == "" {
			log.Info("running a statement", "at", s.Position, "text", s.Text)
		} else {
			log.Info("running a statement", "name", s.Name, "at", s.Position, "text", s.Text)
		}
	}
}

// ballast spaces out garbage collections while the heap is small, when they would
// come dozens of times a second. Unlike a higher GOGC, it does not multiply a large
// heap. It is never touched, so only the garbage that it allows takes up memory.
func ballast() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 12<<20)
}
