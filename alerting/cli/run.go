package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
)

type runFlags struct {
	shadow, await, multiTenant bool
	metrics, admin             string
	noWatch                    bool
	settle                     time.Duration
}

// serves reports whether jobs are to be posted, whatever the files are.
func (f *runFlags) serves() bool { return f.await || f.multiTenant }

func runCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [FILE...]",
		Short: "Read events and deliver notifications",
		Long: "Run works until every source has ended, or until SIGINT or SIGTERM. It then finishes what\n" +
			"it has read; a second signal ends it at once. With no file, variables make the job.\n\n" +
			"It reloads when a file changes, and on SIGHUP. Files with a mistake leave the old rules running.\n" +
			"OTEL_EXPORTER_OTLP_ENDPOINT turns tracing on.",
		Example: "  tocsin run tocsin.yaml\n" +
			"  tocsin run --admin 127.0.0.1:9465 --metrics 127.0.0.1:9464 --log-format json tocsin.yaml\n" +
			"  tocsin run --allow-host 10.0.0.0/8 --store redis://cache:6379/2 history-processor.yaml\n" +
			"  tocsin run --multi-tenant --listen 127.0.0.1:8080",
	}
	r := &runner{loader: newLoader(registry, cmd)}
	flags, f := cmd.Flags(), &r.flags
	flags.BoolVar(&f.shadow, "shadow", false, "watch the sources without taking their events, and print what would be sent instead of sending it")
	flags.BoolVar(&f.await, "await-config", false, "start with no file, and run the Cepheus configuration that is posted or was stored")
	flags.BoolVar(&f.multiTenant, "multi-tenant", false, "run a Cepheus configuration for each Fiware-Service and Fiware-ServicePath that has posted one")
	flags.StringVar(&f.metrics, "metrics", "", "`address` at which to serve /metrics, /healthz and /readyz, such as 127.0.0.1:9464")
	flags.StringVar(&f.admin, "admin", "", "`address` at which to serve the admin page, such as 127.0.0.1:9465; off loopback it needs "+tokenVariable)
	flags.BoolVar(&f.noWatch, "no-watch", false, "reload only on SIGHUP, and not when a file changes")
	flags.Func("settle", "reload once changed files have stayed the same for this `duration` (default "+config.DefaultSettle.String()+")", ageInto(&f.settle))
	cmd.MarkFlagsMutuallyExclusive("shadow", "await-config")
	cmd.MarkFlagsMutuallyExclusive("shadow", "multi-tenant")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		// A second signal has its usual effect, unless it is a supervisor's echo of the first.
		context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
		// From the start to the exit, or a SIGHUP that came early or late would end the process.
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)

		job, err := loadToRun(r.loader, files, f.serves())
		if err != nil {
			return err
		}
		r.console, r.stdout = consoleOf(cmd), cmd.OutOrStdout()
		r.log = r.console.log
		return r.run(ctx, job, hangups)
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
	if err == nil && serves && job.Served == nil {
		err = misuse{errors.New("--await-config and --multi-tenant take one Cepheus file, or none")}
	}
	return job, err
}
