// Package pulsar publishes notifications to an Apache Pulsar topic.
//
// A notification's body is the payload, its order key the message's key and its
// headers the properties. Concurrent calls to Send go out together, and each returns
// nil only on the broker's receipt.
package pulsar

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/batch"
	"github.com/tocsin/tocsin/internal/pulsarconn"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/sink"
)

// TLS names a CAFile, a client's CertFile and KeyFile, and the ServerName to expect.
type TLS = tlsconf.Client

// Config describes a [Sink].
type Config struct {
	// URL is pulsar://host:6650 or pulsar+ssl://host:6651. Commas separate several hosts.
	URL string `yaml:"url,omitempty"`
	// Topic is a bare name or persistent://tenant/namespace/name. It may be partitioned.
	Topic string `yaml:"topic,omitempty"`
	// Token authenticates the sink. Without one, a client certificate in TLS does.
	Token string `yaml:"token,omitempty"`
	// TLS adjusts the connections of a pulsar+ssl URL.
	TLS *TLS `yaml:"tls,omitempty"`
	// Timeout bounds the wait for a connection or a receipt. The default is 10 seconds.
	Timeout time.Duration `yaml:"timeout,omitempty" file:"positive"`
	// MixKeys lets messages of different keys share a batch, which is faster. A broker
	// routes a batch by one key, so leave it off if a Key_Shared subscription reads the topic.
	MixKeys bool `yaml:"mix_keys,omitempty"`
	// Log takes the client's messages. The default is [slog.Default].
	Log *slog.Logger `yaml:"-"`
}

const (
	// flushSize is the most messages in one round trip. As many again may gather for the next.
	flushSize = 512
	// idempotencyProperty lets a reader drop repeats.
	idempotencyProperty = "Idempotency-Key"
)

// A Sink publishes to one topic.
type Sink struct {
	endpoint *pulsarconn.Endpoint
	link     *pulsarconn.Link[pulsar.Producer]
	batcher  *batch.Batcher[*pulsar.ProducerMessage]
	// alive ends with Close.
	alive context.Context
	stop  context.CancelCauseFunc
}

// New checks cfg. It does not connect.
func New(cfg Config) (*Sink, error) {
	endpoint, err := pulsarconn.New(pulsarconn.Config{URL: cfg.URL, Topic: cfg.Topic, Token: cfg.Token, TLS: cfg.TLS, Timeout: cfg.Timeout})
	if err != nil {
		return nil, fmt.Errorf("pulsar sink: %w", err)
	}
	options := pulsar.ProducerOptions{
		Topic: cfg.Topic,
		// A broker admits one producer of a name. So a rebuilt one is refused for as long
		// as its forerunner's messages could still be stored, and cannot be overtaken by them.
		Name:                    "tocsin-" + rand.Text(),
		SendTimeout:             -1, // flush keeps the time
		MaxPendingMessages:      2 * flushSize,
		DisableBlockIfQueueFull: true,
		BatcherBuilderType:      pulsar.KeyBasedBatchBuilder,
		BackOffPolicyFunc:       pulsarconn.Backoff,
	}
	if cfg.MixKeys {
		options.BatcherBuilderType = pulsar.DefaultBatchBuilder
	}
	s := &Sink{endpoint: endpoint}
	s.alive, s.stop = context.WithCancelCause(context.Background())
	s.link = pulsarconn.NewLink(endpoint, cmp.Or(cfg.Log, slog.Default()), func(c pulsar.Client) (pulsar.Producer, error) {
		return c.CreateProducer(options)
	})
	s.batcher = batch.New(flushSize, s.flush)
	return s, nil
}

// Send publishes n and waits for the broker's receipt. Its Method, URL and Args are not
// used. Only a message that is too large, or whose key or headers are not UTF-8, is
// [sink.Permanent]. After any other error the message may still have been stored.
func (s *Sink) Send(ctx context.Context, n sink.Notification) error {
	m, err := message(n)
	if err == nil {
		err = s.batcher.Do(ctx, m)
	}
	return s.endpoint.Describe(err)
}

func message(n sink.Notification) (*pulsar.ProducerMessage, error) {
	if !utf8.ValidString(n.OrderKey) {
		return nil, sink.Permanent(errors.New("the key is not UTF-8"))
	}
	properties := make(map[string]string, len(n.Headers)+1)
	if n.IdempotencyKey != "" {
		properties[idempotencyProperty] = n.IdempotencyKey
	}
	for _, h := range n.Headers {
		if !utf8.ValidString(h.Name) || !utf8.ValidString(h.Value) {
			return nil, sink.Permanent(fmt.Errorf("the header %q is not UTF-8", h.Name))
		}
		properties[h.Name] = h.Value
	}
	// The client may read the payload after Send has returned. A nil one would be a tombstone.
	payload := bytes.Clone(n.Body)
	if payload == nil {
		payload = []byte{}
	}
	return &pulsar.ProducerMessage{Payload: payload, Key: n.OrderKey, Properties: properties}, nil
}

// Traits implements [sink.Describer].
func (s *Sink) Traits() sink.Traits { return sink.Traits{Concurrency: 2 * flushSize} }

// Preview shows the method SEND, the topic as the URL, and the properties as headers.
func (s *Sink) Preview(n sink.Notification) (sink.Notification, error) {
	m, err := message(n)
	if err != nil {
		return sink.Notification{}, s.endpoint.Describe(err)
	}
	n.Method, n.URL, n.Args, n.Headers = "SEND", s.endpoint.Topic, nil, nil
	for _, name := range slices.Sorted(maps.Keys(m.Properties)) {
		n.Headers = append(n.Headers, event.Field{Name: name, Value: redact.Header(name, m.Properties[name])})
	}
	return n, nil
}

// Close fails any Send that is still waiting. It returns within two seconds.
func (s *Sink) Close() error {
	s.stop(pulsarconn.ErrClosed)
	s.link.Close()
	return nil
}
