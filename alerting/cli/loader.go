package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
)

// A loader gives a command the flags that choose a job, and loads it.
type loader struct {
	registry *config.Registry
	opts     config.Options
	tenant   string
}

// newLoader gives every command the same flags, so that one can be swapped for
// another in a command line.
func newLoader(registry *config.Registry, cmd *cobra.Command) *loader {
	l := &loader{registry: registry, opts: config.Options{Labels: map[string]string{}}}
	flags := cmd.Flags()
	flags.StringVar(&l.opts.DataDir, "data-dir", config.DefaultDataDir,
		"`directory` that holds the embedded store and names this runner")
	flags.StringVar(&l.opts.Store, "store", "",
		"`URL` of the store for failed deliveries: redis://HOST, rediss://HOST, bolt:PATH or memory")
	flags.StringVar(&l.opts.EnvPrefix, "env-prefix", config.DefaultEnvPrefix,
		"`prefix` of the PREFIX.KEY.KEY variables that override a history-processor file")
	flags.StringSliceVar(&l.opts.AllowHosts, "allow-host", nil,
		"private `host` or CIDR range that an event may choose to send to; may be repeated")
	flags.StringVar(&l.opts.Listen, "listen", "",
		"`address` for the job's listener, in place of its own, such as 0.0.0.0:8088")
	flags.Func("label", "`key=value` of this runner, for a job's selector; may be repeated", l.addLabel)
	return l
}

// newStoreLoader is for a command that works on a store, or on a tenant's part of one.
func newStoreLoader(registry *config.Registry, cmd *cobra.Command) *loader {
	l := newLoader(registry, cmd)
	cmd.Flags().Func("tenant", "work on the tenant with this `service/path`, such as city/north", nonEmpty(&l.tenant))
	return l
}

func (l *loader) addLabel(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if !ok || key == "" {
		return errors.New("must be key=value")
	}
	if earlier, given := l.opts.Labels[key]; given && earlier != value {
		return fmt.Errorf("%s is already %q", key, earlier)
	}
	l.opts.Labels[key] = value
	return nil
}

func (l *loader) options(files []string) config.Options {
	opts := l.opts
	opts.Files, opts.Environ = files, os.Environ()
	return opts
}

func (l *loader) load(files []string) (*config.Job, error) {
	job, err := l.registry.Load(l.options(files))
	if err != nil {
		return nil, misuse{err}
	}
	return job, nil
}

// loadWithEvents is for a command whose last argument is a file of events. It prints the job's warnings.
func (l *loader) loadWithEvents(cmd *cobra.Command, args []string) (job *config.Job, events string, err error) {
	files, events := args[:len(args)-1], args[len(args)-1]
	if job, err = l.load(files); err == nil {
		printWarnings(cmd, job)
	} else if len(files) == 0 || slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(events)) {
		err = misuse{fmt.Errorf("%w; %s takes the job's files and then a file of events", err, cmd.Name())}
	}
	return job, events, err
}

// loadRunnable also checks what matters only to a job that is to run.
func (l *loader) loadRunnable(files []string) (*config.Job, error) {
	job, err := l.load(files)
	if err != nil {
		return nil, err
	}
	if _, err := pollAddress(job.Redundancy); err != nil {
		return nil, misuse{err}
	}
	return job, nil
}

func printWarnings(cmd *cobra.Command, job *config.Job) {
	for _, warning := range job.Warnings {
		cmd.PrintErrln("warning:", warning)
	}
}
