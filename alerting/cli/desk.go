package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/internal/operator"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/prose"
)

// A request is one dead or silence command, checked and ready to be handled anywhere.
type request struct {
	Verb    string
	Filter  dead.Filter
	Replay  dead.Options
	JSON    bool
	Silence *silenceRequest `json:",omitempty"`
	Tenant  string          `json:",omitempty"`

	// report, if set, is told how far a replay or purge has come.
	report func(progress)
}

// A handler is a desk, or the socket of a runner that has one.
type handler interface {
	// handle writes results to out, and remarks for people to notes.
	handle(ctx context.Context, req request, out, notes io.Writer) error
	io.Closer
}

// A desk carries out requests on a store: in the runner if that is up, and
// otherwise in the command's own process.
type desk struct {
	store store.Store
	job   *config.Job
	// current, in a runner, returns the job that reloads have put in place of that one.
	current func() *config.Job
	// live says that an engine runs on the store in this process.
	live bool
	// service knows the tenants, if the job can have any. name is set on the desk of one.
	service config.Service
	name    string
}

func (d *desk) Close() error { return d.store.Close() }

// storeName is the same for one store in every process.
func (d *desk) storeName() string {
	if d.name != "" {
		return d.name
	}
	if s, ok := d.store.(fmt.Stringer); ok && d.job.StoreFile() == "" {
		return s.String()
	}
	return storeNameOf(d.job)
}

func storeNameOf(job *config.Job) string {
	if job.StoreFile() != "" {
		path, absErr := filepath.Abs(job.StoreFile())
		if path, err := filepath.EvalSymlinks(path); err == nil && absErr == nil {
			return path
		}
	}
	return job.StoreName()
}

func (d *desk) handle(ctx context.Context, req request, out, notes io.Writer) error {
	d, err := d.forTenant(ctx, req.Tenant)
	if err != nil {
		return err
	}
	if req.Silence != nil {
		return d.handleSilence(ctx, req, out, notes)
	}
	// First, so that a command with one wrong ID changes nothing.
	if err := operator.CheckLetters(ctx, d.store, req.Filter.IDs); err != nil {
		return nameStore[operator.MissingLettersError](d, err)
	}
	switch req.Verb {
	case verbList, verbShow:
		return d.list(ctx, req, out, notes)
	case verbReplay:
		return d.replay(ctx, req, out, notes)
	case verbPurge:
		purged, err := dead.Purge(ctx, withProgress(ctx, d.store, req.report), req.Filter)
		fmt.Fprintf(out, "purged %s from the store %s\n", prose.Count(purged, "dead letter"), d.storeName())
		return err
	default:
		return fmt.Errorf("the runner does not know the command %q", req.Verb)
	}
}

// nameStore completes the text of an E, and leaves any other error as it is.
func nameStore[E error](d *desk, err error) error {
	if _, ok := errors.AsType[E](err); ok {
		return fmt.Errorf("the store %s %w", d.storeName(), err)
	}
	return err
}

func (d *desk) list(ctx context.Context, req request, out, notes io.Writer) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	listed, err := printLetters(buffered, req, dead.List(ctx, d.store, req.Filter))
	if flushErr := buffered.Flush(); err == nil {
		err = flushErr
	}
	if err != nil {
		return err
	}
	if listed == 0 {
		fmt.Fprintln(notes, "no dead letter matches"+d.hintFor(req.Filter))
	}
	if req.Verb == verbShow && listed > 0 {
		return nil
	}
	u, err := measure(ctx, d.store)
	if err == nil {
		fmt.Fprintf(notes, "store %s: %s\n", d.storeName(), u)
	}
	return err
}

func (d *desk) replay(ctx context.Context, req request, out, notes io.Writer) error {
	if to := req.Replay.To; to != "" && d.job.Routes == nil {
		fmt.Fprintf(notes, "warning: --to is not checked, as there is no runner to ask and no rule was given; if there is no %q, the letters come back as orphaned\n", to)
	} else if err := d.checkTarget(to); err != nil {
		return misuse{err}
	}
	tally, err := dead.Replay(ctx, withProgress(ctx, d.store, req.report), req.Filter, req.Replay)
	fmt.Fprintf(out, "queued %s for replay in the store %s\n", prose.Count(tally.Queued, "dead letter"), d.storeName())
	if tally == (dead.Tally{}) {
		if hint := d.hintFor(req.Filter); hint != "" {
			fmt.Fprintln(notes, "no dead letter matches"+hint)
		}
	}
	if tally.Superseded > 0 {
		fmt.Fprintf(out, "left %s that a later delivery of the same key has superseded; --force replays those too\n", prose.Count(tally.Superseded, "dead letter"))
	}
	if tally.Queued > 0 {
		fmt.Fprintf(out, "%s; any that fail again become new dead letters\n", d.outlook())
	}
	return err
}

// hintFor says what may be mistyped in a filter that picks nothing. A name that the
// job lacks is no mistake by itself, as letters outlast their rules.
func (d *desk) hintFor(f dead.Filter) string {
	var rules, sinks []string
	for _, route := range d.job.Routes {
		rules, sinks = append(rules, route.Rule), append(sinks, route.To)
	}
	switch {
	case f.Rule != "" && !slices.Contains(rules, f.Rule):
		return check.Suggest(f.Rule, slices.Values(rules))
	case f.Destination != "" && sinks != nil && !slices.Contains(sinks, f.Destination):
		return cmp.Or(check.Suggest(f.Destination, slices.Values(sinks)), "; letters for a sink's own URL go by the sink's name")
	default:
		return ""
	}
}

// outlook says what becomes of replays.
func (d *desk) outlook() string {
	switch {
	case d.live:
		return "the runner starts sending within a few seconds"
	case d.store.Shared():
		return "a runner on this store starts sending within a few seconds, or else the next one to start does"
	default:
		return "no runner is up, so sending begins when it next starts"
	}
}

func (d *desk) checkTarget(to string) error {
	var targets []string
	for _, rule := range d.job.Config.Rules {
		if rule.Name != "" {
			targets = append(targets, rule.Name)
		}
	}
	for _, route := range d.job.Routes {
		targets = append(targets, route.Action)
	}
	if err := operator.CheckTarget(to, targets); err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	return nil
}
