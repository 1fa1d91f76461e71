package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
)

// submit has req carried out on the store that the command line means.
func submit(cmd *cobra.Command, l *loader, files []string, req request) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	h, err := reach(ctx, l, files)
	if err != nil {
		return err
	}
	req.Tenant = l.tenant
	m := consoleOf(cmd).newMeter("going through the dead letters", "letters")
	defer m.clear()
	req.report = m.update
	return cmp.Or(h.handle(ctx, req, m.above(cmd.OutOrStdout()), m.above(cmd.ErrOrStderr())), h.Close())
}

// reach returns what can handle a request: a runner on the store that the
// command line means, or else that store itself.
func reach(ctx context.Context, l *loader, files []string) (handler, error) {
	runners, unreached := findRunners(ctx, l.opts.DataDir)
	var chosen *remote
	defer func() {
		for _, r := range runners {
			if r != chosen {
				_ = r.Close()
			}
		}
	}()
	choose := func(storeName string) bool {
		if i := slices.IndexFunc(runners, func(r *remote) bool { return r.Store == storeName }); i >= 0 {
			chosen = runners[i]
		}
		return chosen != nil
	}

	if len(files) == 0 && l.opts.Store == "" {
		switch {
		case unreached != nil:
			// It may have another store than the one that would be opened.
			return nil, unreached
		case slices.ContainsFunc(runners, func(r *remote) bool { return !r.sharesStoreWith(runners[0]) }):
			return nil, misuse{fmt.Errorf("%s; choose with --store or the job's file", describeRunners(runners))}
		case len(runners) > 0:
			chosen = runners[0]
			return chosen, nil
		}
	}
	job, err := l.loadOrStore(files)
	if err != nil {
		return nil, err
	}
	if choose(storeNameOf(job)) {
		return chosen, nil
	}
	s, err := job.OpenUsedStore(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s; give the --data-dir, --store and files that the runner has",
			errors.Join(err, unreached), describeRunners(runners))
	}
	d := &desk{store: s, job: job}
	if choose(d.storeName()) { // a shared store's name is known only now
		_ = d.Close()
		return chosen, nil
	}
	if job.Served != nil || l.tenant != "" && len(files) == 0 {
		if d.service, err = l.newService(job, l.hosting(d)); err != nil {
			return nil, misuse{errors.Join(err, d.Close())}
		}
	}
	return d, nil
}

// loadOrStore loads the job or, if there is none, what the flags say of its store.
func (l *loader) loadOrStore(files []string) (*config.Job, error) {
	opts := l.options(files)
	job, err := l.registry.Load(opts)
	if errors.Is(err, config.ErrNoJob) {
		job, err = l.registry.LoadStore(opts)
	}
	if err != nil {
		return nil, misuse{err}
	}
	return job, nil
}

func describeRunners(runners []*remote) string {
	if len(runners) == 0 {
		return "no runner answers in the data directory"
	}
	uses := make([]string, len(runners))
	for i, r := range runners {
		uses[i] = fmt.Sprintf("the runner %s has the store %s", r.Instance, r.Store)
	}
	return strings.Join(uses, ", and ")
}
