package redis

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/redisconn"
	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/source"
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

// Config describes a [Source].
type Config struct {
	Connection `yaml:",inline"`

	// Stream is the stream's key.
	Stream string `yaml:"stream,omitempty" validate:"required"`
	// Group is the consumer group. A new one starts at the oldest entry.
	Group string `yaml:"group,omitempty" validate:"required"`
	// Consumer is this reader's name in the group. It must be the same after a restart,
	// and differ between readers that run at once. By default it is "tocsin-" and the
	// engine's instance name, or else the host's name.
	Consumer string `yaml:"consumer,omitempty"`
	// Block is the longest that one request waits for new entries; 5s by default.
	// It delays neither an entry nor a shutdown.
	Block time.Duration `yaml:"block,omitempty" validate:"gte=0" file:"positive"`

	// ClaimAfter is how long another Tocsin's heartbeat may be missing before its pending
	// entries are taken over; 30s by default. Give every replica the same.
	ClaimAfter time.Duration `yaml:"claim_after,omitempty" validate:"omitempty,gte=100ms" file:"positive"`
	// ClaimForeignAfter is the same for a consumer that is not Tocsin. That sends no heartbeat,
	// so this must exceed its slowest work. By default it is ten times ClaimAfter.
	ClaimForeignAfter time.Duration `yaml:"claim_foreign_after,omitempty" validate:"gte=0" file:"positive"`
	// ForgetAfter is how long a dead consumer that holds nothing stays in the group; 1h by default.
	ForgetAfter time.Duration `yaml:"forget_after,omitempty" validate:"gte=0" file:"positive"`

	// JSONScalars reads a field that is a JSON number, true, false or null as such,
	// rather than as text.
	JSONScalars bool `yaml:"json_scalars,omitempty" validate:"excluded_with=Field"`
	// Field names the one field that holds the whole event, as JSON.
	Field string `yaml:"field,omitempty"`
}

const (
	defaultBlock       = 5 * time.Second
	defaultClaimAfter  = 30 * time.Second
	defaultForgetAfter = time.Hour

	consumerPrefix = "tocsin-"
	// badgePrefix makes the name of an empty consumer, which tells the others that
	// the one with the rest of the name is Tocsin too.
	badgePrefix = consumerPrefix + "is:"
	// leaseConsumer passes from one lease holder to the next, and its pending entries with it.
	leaseConsumer = consumerPrefix + "lease-holder"
)

// pulse is the time between heartbeats.
func (c *Config) pulse() time.Duration { return min(time.Second, c.ClaimAfter/10) }

// attrs says in a log record which group it is about.
func (c *Config) attrs(more ...any) []any {
	return append([]any{"stream", c.Stream, "group", c.Group}, more...)
}

func heartbeatNames(consumer string) []string {
	if strings.HasPrefix(consumer, consumerPrefix) {
		return []string{consumer}
	}
	return []string{badgePrefix + consumer, consumer}
}

func (c *Config) consumer(state source.State) (string, error) {
	switch {
	case c.Consumer != "":
		return c.Consumer, nil
	case state.Sole && state.Leased:
		return leaseConsumer, nil
	}
	host, err := os.Hostname()
	if err != nil && state.Instance == "" {
		return "", fmt.Errorf("set consumer, as the host has no name: %w", err)
	}
	return consumerPrefix + cmp.Or(state.Instance, host), nil
}
