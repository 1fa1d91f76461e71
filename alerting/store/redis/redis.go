// Package redis is a store in Redis 6.2 or later, which replicas can share.
//
// It works with one server, Sentinel or Cluster. A commit is as durable as the
// server makes it: see [Store.Warnings].
package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/redisconn"
	"github.com/tocsin/tocsin/internal/tlsconf"
)

type (
	// Connection says how to reach Redis: by Address, by the Addresses of a Cluster or through
	// Sentinel, with an optional Username, Password, DB and TLS. They are documented at [redisconn.Config].
	Connection = redisconn.Config
	// Sentinel has the Master, the Sentinels' Addresses, and their own Username and Password.
	// They are documented at [redisconn.Sentinel].
	Sentinel = redisconn.Sentinel
	// TLS has a CAFile, a client's CertFile and KeyFile, the ServerName to expect, and
	// InsecureSkipVerify. They are documented at [tlsconf.Client].
	TLS = tlsconf.Client
)

// Config says where the store is.
type Config struct {
	Connection `yaml:",inline"`
	// Namespace keeps one job's keys apart from another's. Replicas share one, and
	// engines with different rules must not. The default is "default".
	Namespace string `yaml:"namespace,omitempty"`
}

// A Store is a [store.Store] in Redis. A context's deadline ends a call that is
// waiting for a reply. Its cancellation does not, but such a wait is bounded.
type Store struct {
	client  goredis.UniversalClient
	scripts scripts
	server  string

	// fallback is the namespace unless readers lead to another.
	fallback string
	readers  []string
	follows  bool
	// home is nil until the pointers of readers have been followed.
	home atomic.Pointer[home]
}

var _ store.Store = (*Store)(nil)

// New does not connect, so that a program can start while Redis is down.
func New(cfg Config) (*Store, error) {
	connector, err := redisconn.New(cfg.Connection)
	if strings.ContainsAny(cfg.Namespace, "{}") {
		err = errors.Join(err, check.Fieldf("namespace", "cannot hold { or }, which Redis reads as a hash tag"))
	}
	if err != nil {
		return nil, err
	}
	s := &Store{
		client:   connector.Client(),
		scripts:  newScripts(),
		server:   connector.String(),
		fallback: cmp.Or(cfg.Namespace, "default"),
	}
	if cfg.DB != 0 {
		s.server += fmt.Sprintf("/%d", cfg.DB)
	}
	s.home.Store(&home{namespace: s.fallback})
	return s, nil
}

// NewFromURL is [New] for redis://user:password@host:port/db, or rediss:// for TLS.
// docs/runner.md lists the parameters that the URL may have.
func NewFromURL(url, namespace string) (*Store, error) {
	connection, err := redisconn.ParseURL(url)
	if err != nil {
		return nil, err
	}
	return New(Config{Connection: connection, Namespace: namespace})
}

// RouteLogs sends the Redis client's own messages to log, at debug level, instead
// of standard error. The client has one logger for the whole process, which the
// Redis source and sink share, so only a program's main should call this.
func RouteLogs(log *slog.Logger) { redisconn.RouteLogs(log) }

// String names the server, the database and, once it is known, the namespace. It holds no secret.
func (s *Store) String() string {
	if h := s.home.Load(); h != nil {
		return fmt.Sprintf("%q in Redis at %s", h.namespace, s.server)
	}
	return "in Redis at " + s.server
}

// The keys within a namespace, which docs/stores.md describes and testdata pins.
const (
	metaKey   = "meta"
	leasesKey = "leases"
	sizesKey  = "sizes"
)

func dataKey(table string) string  { return "data:" + table }
func idsKey(table string) string   { return "ids:" + table }
func valueKey(name string) string  { return "value:" + name }
func seenKey(key store.Key) string { return "key:" + store.ID(key).String() }

// fullKey has a hash tag, which puts a namespace in one slot of a Cluster.
func fullKey(namespace, key string) string { return "tocsin:{" + namespace + "}:" + key }

// milliseconds rounds up, so that only a lifetime of nothing gives zero.
func milliseconds(d time.Duration) int64 {
	if d <= 0 {
		return 0
	}
	return int64((d-1)/time.Millisecond) + 1
}

// Claim implements [store.Store].
func (s *Store) Claim(ctx context.Context, claims []store.Claim) ([]store.Answer, error) {
	answers := make([]store.Answer, 0, len(claims))
	for page := range slices.Chunk(claims, pageRecords) {
		keys, args := make([]string, len(page)), make([]any, 0, 2*len(page))
		for i, c := range page {
			keys[i], args = seenKey(c.Key), append(args, c.Owner, milliseconds(c.For))
		}
		reply, err := s.run(ctx, s.scripts.claim, keys, args...).Int64Slice()
		if err != nil {
			return nil, err
		}
		for _, answer := range reply {
			answers = append(answers, store.Answer(answer)) //nolint:gosec // 0 to 2
		}
	}
	return answers, nil
}

// Acquire implements [store.Store]. Time is the server's, so replicas' clocks need not agree.
func (s *Store) Acquire(ctx context.Context, want store.Lease, ttl time.Duration) (store.Lease, error) {
	token, err := s.run(ctx, s.scripts.acquire, []string{leasesKey},
		want.Name, want.Holder, want.Token, max(0, ttl.Microseconds())).Uint64()
	if err != nil {
		return store.Lease{}, err
	}
	want.Token = token
	return want, nil
}

// Release implements [store.Store].
func (s *Store) Release(ctx context.Context, lease store.Lease) error {
	return s.run(ctx, s.scripts.release, []string{leasesKey}, lease.Name, lease.Token).Err()
}

// Shared reports true.
func (s *Store) Shared() bool { return true }

// Close ends the connections, and with them any call under way.
func (s *Store) Close() error {
	if err := s.client.Close(); err != nil && !errors.Is(err, goredis.ErrClosed) {
		return s.wrap(err)
	}
	return nil
}
