// Package redundancy runs an engine as one of a pair that share no store.
//
// The primary works. The secondary polls it, takes over when enough polls in a row
// have failed, and goes back to sleep when enough have succeeded. Each poll carries
// both sides' source positions, so that either resumes where the other last said
// it was. While the two cannot reach each other, both work.
package redundancy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/logs"
)

// Config is one side of a pair. Give both the same period, thresholds and token.
type Config struct {
	// PrimaryURL is where the primary serves its [Side]. Only the secondary has it.
	PrimaryURL string `yaml:"primary_url,omitempty" validate:"omitempty,http_url"`
	// PollPeriod defaults to 5 s.
	PollPeriod time.Duration `yaml:"poll_period,omitempty" validate:"gte=0" file:"positive"`
	// FailoverThreshold is how many polls in a row must fail for the secondary to take
	// over, and FallbackThreshold how many must succeed for it to stop. The defaults are 4 and 1.
	FailoverThreshold int `yaml:"failover_threshold,omitempty" validate:"gte=0" file:"positive"`
	FallbackThreshold int `yaml:"fallback_threshold,omitempty" validate:"gte=0" file:"positive"`
	// Token proves a poll, which can pause the primary and move its positions.
	// Without one, the primary answers only callers on loopback.
	Token string `yaml:"token,omitempty"`

	// Store is the engine's own. It is required.
	Store store.Store `yaml:"-" validate:"-"`
	// Client and Logger have the usual defaults.
	Client *http.Client `yaml:"-" validate:"-"`
	Logger *slog.Logger `yaml:"-" validate:"-"`
}

// A Side is an alerting.Duty. On the primary it is also the [http.Handler] that the secondary polls.
type Side struct {
	cfg Config
	log *slog.Logger

	saving sync.Mutex // held while progress is written, so that no older write follows

	mu        sync.Mutex
	loaded    bool
	progress  progress
	working   bool
	peerWorks bool // as it last said
	changed   chan struct{}
}

// New returns a side. It does no I/O.
func New(cfg Config) (*Side, error) {
	err := check.Struct(cfg)
	if cfg.Store == nil {
		err = errors.Join(err, check.Fieldf("store", "is required"))
	}
	if err != nil {
		return nil, err
	}
	cfg.PollPeriod = cmp.Or(cfg.PollPeriod, 5*time.Second)
	cfg.FailoverThreshold, cfg.FallbackThreshold = cmp.Or(cfg.FailoverThreshold, 4), cmp.Or(cfg.FallbackThreshold, 1)
	client := *cmp.Or(cfg.Client, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	cfg.Client = &client
	return &Side{cfg: cfg, log: logs.Throttle(cmp.Or(cfg.Logger, slog.Default())), changed: make(chan struct{}, 1)}, nil
}

// Run implements alerting.Duty.
func (s *Side) Run(ctx context.Context, work func(context.Context) error) error {
	err := backoff.Reconnect().Retry(ctx, func() error { return s.load(ctx) }, func(err error) bool {
		s.log.Warn("cannot read the pair's positions from the store", "error", err)
		return !errors.Is(err, errUnreadable)
	})
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // being stopped is no failure
	case err != nil:
		return err
	case s.cfg.PrimaryURL == "":
		return s.runPrimary(ctx, work)
	default:
		return s.runSecondary(ctx, work)
	}
}

// A turn is one spell of work. A nil turn is none.
type turn struct {
	side  *Side
	stop  context.CancelFunc
	ended chan error
}

func (s *Side) begin(ctx context.Context, work func(context.Context) error, why string) *turn {
	s.log.Info("taking over", "because", why)
	s.mu.Lock()
	s.working, s.progress.Term = true, s.progress.Term+1
	s.mu.Unlock()
	ctx, stop := context.WithCancel(ctx)
	t := &turn{s, stop, make(chan error, 1)}
	go func() { t.ended <- work(ctx) }()
	return t
}

// done is never ready for a nil turn.
func (t *turn) done() <-chan error {
	if t == nil {
		return nil
	}
	return t.ended
}

// end stops the work and waits for it.
func (t *turn) end() error {
	if t == nil {
		return nil
	}
	t.stop()
	return t.finish(<-t.ended)
}

func (t *turn) finish(err error) error {
	t.stop()
	t.side.mu.Lock()
	defer t.side.mu.Unlock()
	t.side.working = false
	return err
}

// handOver ends a turn. What it leaves unsettled is the peer's to read again.
func (t *turn) handOver(why string) {
	t.side.log.Info("standing by", "because", why)
	if err := t.end(); err != nil {
		t.side.log.Warn("the peer will read some events again", "cause", err)
	}
}
