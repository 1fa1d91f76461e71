// Package redis adds notifications to a Redis stream.
//
// The members of a notification's body become the entry's fields, written so that
// package source/redis reads them back as the same event. Concurrent calls to Send
// share a pipeline.
package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/batch"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/redisconn"
	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/sink"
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

// Config describes a [Sink].
type Config struct {
	Connection `yaml:",inline"`

	// Stream is the stream's key. The first entry creates it.
	Stream string `yaml:"stream,omitempty" validate:"required"`
	// MaxLength caps the stream by removing its oldest entries, read or not. Zero is no cap.
	MaxLength int64 `yaml:"max_length,omitempty" validate:"gte=0"`
	// Field names one field to hold the whole body, which then need not be JSON.
	Field string `yaml:"field,omitempty"`
	// KeyField names a further field to hold the idempotency key, by which a reader can drop repeats.
	KeyField string `yaml:"key_field,omitempty"`
}

// pipelineSize is the most entries in one round trip. As many again may gather for the next.
const pipelineSize = 128

// A Sink adds entries to one stream.
type Sink struct {
	cfg     Config
	server  string
	link    *redisconn.Link
	batcher *batch.Batcher[[]string]
}

// New checks cfg. It does not connect.
func New(cfg Config) (*Sink, error) {
	connector, err := redisconn.New(cfg.Connection)
	err = errors.Join(err, check.Struct(cfg))
	if cfg.KeyField != "" && cfg.KeyField == cfg.Field {
		err = errors.Join(err, check.Fieldf("key_field", "must differ from field"))
	}
	if err != nil {
		return nil, fmt.Errorf("redis sink: %w", err)
	}
	s := &Sink{cfg: cfg, server: connector.String(), link: connector.Link(0)}
	s.batcher = batch.New(pipelineSize, s.flush)
	return s, nil
}

// Send adds one entry, with n's Args as further fields. Of its Headers only a trace
// context is used, and its Method and URL are not. A body that cannot be an entry and a key that is not a stream are
// [sink.Permanent].
func (s *Sink) Send(ctx context.Context, n sink.Notification) error {
	fields, err := s.cfg.entry(n)
	if err == nil {
		err = s.batcher.Do(ctx, fields)
	}
	if redis.HasErrorPrefix(err, "WRONGTYPE") {
		err = sink.Permanent(err)
	}
	return s.describe(err)
}

func (s *Sink) flush(ctx context.Context, entries [][]string, errs []error) error {
	return s.link.Do(ctx, func(c redis.UniversalClient) error {
		pipe, added := c.Pipeline(), make([]*redis.StringCmd, len(entries))
		for i, fields := range entries {
			added[i] = pipe.XAdd(ctx, &redis.XAddArgs{Stream: s.cfg.Stream, MaxLen: s.cfg.MaxLength, Values: fields})
		}
		_, err := pipe.Exec(ctx)
		for i, cmd := range added {
			// Only an ID shows that an entry was added, whatever became of the others.
			if cmd.Val() == "" {
				errs[i] = cmp.Or(cmd.Err(), err, errNoID)
			}
		}
		return nil
	})
}

var errNoID = errors.New("XADD returned no ID")

// Traits implements [sink.Describer].
func (s *Sink) Traits() sink.Traits {
	return sink.Traits{Concurrency: 2 * pipelineSize, ContentType: contentType}
}

// Preview shows the method XADD, the stream's key as the URL, and the entry's fields
// as a JSON object.
func (s *Sink) Preview(n sink.Notification) (sink.Notification, error) {
	fields, err := s.cfg.entry(n)
	if err != nil {
		return sink.Notification{}, s.describe(err)
	}
	n.Method, n.URL, n.Args, n.Headers = "XADD", s.cfg.Stream, nil, nil
	n.Body, n.ContentType = asObject(fields), contentType
	return n, nil
}

// Close drops the connections, and fails any Send that is still waiting.
func (s *Sink) Close() error {
	s.link.Close()
	return nil
}

func (s *Sink) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("redis stream %q at %s: %w", s.cfg.Stream, s.server, err)
}
