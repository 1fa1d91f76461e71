package pulsar

import (
	"time"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/source"
)

// TLS names a CAFile, a client's CertFile and KeyFile, and the ServerName to expect.
type TLS = tlsconf.Client

// A Type says how a subscription's consumers share its messages.
type Type string

// The types of subscription.
const (
	// KeyShared gives all the messages of a key to one consumer.
	KeyShared Type = "key_shared"
	// Shared gives each message to any consumer.
	Shared Type = "shared"
	// Failover gives each partition to one consumer, while the others wait.
	Failover Type = "failover"
	// Exclusive admits one consumer.
	Exclusive Type = "exclusive"
)

// Config describes a [Source].
type Config struct {
	// URL is pulsar://host:6650 or pulsar+ssl://host:6651. Commas separate several hosts.
	URL string `yaml:"url,omitempty"`
	// Topic is a bare name or persistent://tenant/namespace/name. It may be partitioned.
	Topic string `yaml:"topic,omitempty"`
	// Token authenticates the source. Without one, a client certificate in TLS does.
	Token string `yaml:"token,omitempty"`
	// TLS adjusts the connections of a pulsar+ssl URL.
	TLS *TLS `yaml:"tls,omitempty"`
	// Timeout bounds the wait for a connection or an answer. The default is 10 seconds.
	Timeout time.Duration `yaml:"timeout,omitempty" file:"positive"`

	// Subscription names the broker's record of what is settled. Replicas share it.
	Subscription string `yaml:"subscription,omitempty" validate:"required"`
	// Type is [KeyShared] by default. If the rules need every message and no lease
	// keeps other replicas away, the source subscribes as [Exclusive] instead, unless
	// KeyShared is asked for by name: that says the topic is keyed as the rules are.
	Type Type `yaml:"type,omitempty" validate:"omitempty,oneof=key_shared shared failover exclusive"`
	// Start is where a new subscription begins: "earliest", the default, or "latest".
	Start string `yaml:"start,omitempty" validate:"omitempty,oneof=earliest latest"`
	// RedeliverAfter is how soon a message that was not settled comes again. The default is a second.
	RedeliverAfter time.Duration `yaml:"redeliver_after,omitempty" validate:"gte=0" file:"positive"`
	// Prefetch is the most messages that the client asks for ahead, from each partition. The
	// default is 1000. It asks for fewer once those that wait to be read pass 32 MiB.
	Prefetch int `yaml:"prefetch,omitempty" validate:"gte=0,lte=100000" file:"positive"`
}

const startLatest = "latest"

func (c Config) subscriptionType(state source.State) pulsar.SubscriptionType {
	switch {
	case c.Type == Exclusive, state.Sole && !state.Leased && c.Type != KeyShared:
		return pulsar.Exclusive
	case c.Type == Shared:
		return pulsar.Shared
	case c.Type == Failover:
		return pulsar.Failover
	default:
		return pulsar.KeyShared
	}
}
