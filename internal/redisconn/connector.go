package redisconn

import (
	"crypto/tls"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/tocsin/tocsin/internal/check"
)

// Timeout is how long a client waits to connect, to write and for a reply.
const Timeout = 5 * time.Second

// A Connector makes clients for a checked [Config].
type Connector struct {
	options redis.UniversalOptions
}

// New reports every mistake in cfg, and reads the files that its TLS settings name.
func New(cfg Config) (*Connector, error) {
	var (
		tlsConfig *tls.Config
		tlsErr    error
	)
	if cfg.TLS != nil {
		tlsConfig, tlsErr = cfg.TLS.Load()
	}
	if err := errors.Join(cfg.check(), check.Under("tls", tlsErr)); err != nil {
		return nil, err
	}
	options := redis.UniversalOptions{
		Addrs:         slices.Clone(cfg.servers()),
		IsClusterMode: cfg.Cluster,
		Username:      cfg.Username,
		Password:      cfg.Password,
		DB:            cfg.DB,
		TLSConfig:     tlsConfig,

		DialTimeout:           Timeout,
		WriteTimeout:          Timeout,
		ContextTimeoutEnabled: true,
		// Retrying is the engine's job. A command resent here could take effect twice unseen.
		MaxRetries:    -1,
		DialerRetries: 1,
		// RESP2 gives replies one shape on every server and proxy. The extras that are
		// switched off with it send commands that older servers refuse.
		Protocol:         2,
		DisableIdentity:  true,
		PipelinePoolSize: -1,
	}
	if s := cfg.Sentinel; s != nil {
		options.MasterName, options.SentinelUsername, options.SentinelPassword = s.Master, s.Username, s.Password
	}
	return &Connector{options}, nil
}

// Client returns a client that connects when it is first used. The caller closes it.
// A context's deadline ends a call that is waiting for a reply, but its cancellation
// does not: only closing the client does.
func (c *Connector) Client() redis.UniversalClient { return c.BlockingClient(0) }

// BlockingClient is [Connector.Client] for commands that the server may hold for as long as block.
func (c *Connector) BlockingClient(block time.Duration) redis.UniversalClient {
	options := c.options
	options.Addrs = slices.Clone(options.Addrs)
	options.ReadTimeout = block + Timeout
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	client := redis.NewUniversalClient(&options)
	if options.Password != "" || options.SentinelPassword != "" {
		client.AddHook(discreet{})
	}
	if cluster, ok := client.(*redis.ClusterClient); ok {
		cluster.AddHook(oneAttempt{cluster})
	}
	return client
}

// String names the server for a message. It holds no secret.
func (c *Connector) String() string {
	servers := strings.Join(c.options.Addrs, ",")
	if c.options.MasterName != "" {
		return c.options.MasterName + " via " + servers
	}
	return servers
}
