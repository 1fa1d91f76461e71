// Package pulsartest is a double of a Pulsar broker, for tests. It speaks the binary
// protocol on a loopback port, keeps its topics in memory, and fails on request.
//
// It has no schemas, transactions, compaction, deduplication or expiry. It passes
// compressed batches on, but [Broker.Messages] cannot look inside them.
package pulsartest

import (
	"crypto/rand"
	"crypto/tls"
	"net"
	"os"
	"sync"
	"testing"

	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/internal/tlsconf/tlstest"
)

// Options describe a [Broker]. The zero value admits anyone, in plain text.
type Options struct {
	// Partitions is how many each topic has. Zero leaves topics unpartitioned.
	Partitions uint64
	// Token, if set, is what a client must present.
	Token string
	// TLS encrypts connections. ClientCertificate also has clients authenticate by one.
	TLS, ClientCertificate bool
	// MaxMessageSize is the limit that clients are told, if not the usual 5 MiB.
	MaxMessageSize uint64
}

// A Broker serves until its test ends. Topics come into being when they are first used.
type Broker struct {
	// URL is what clients connect to.
	URL string
	// TLS has the files with which a client trusts the broker and proves itself, if it uses TLS.
	TLS *tlsconf.Client

	options  Options
	listener net.Listener
	running  sync.WaitGroup

	mu      sync.Mutex
	thawed  *sync.Cond
	conns   map[*conn]struct{}
	topics  map[string]*topic
	ledgers uint64
	faults  faults
	stopped bool
}

// Start starts a Broker.
func Start(t testing.TB, options Options) *Broker {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	b := &Broker{
		URL: "pulsar://" + listener.Addr().String(), options: options, listener: listener,
		conns: map[*conn]struct{}{}, topics: map[string]*topic{},
	}
	b.thawed = sync.NewCond(&b.mu)
	if options.TLS || options.ClientCertificate {
		b.URL, b.TLS = "pulsar+ssl://"+listener.Addr().String(), tlstest.New(t)
		cfg, err := b.TLS.Load()
		if err != nil {
			t.Fatal(err)
		}
		if options.ClientCertificate {
			cfg.ClientAuth, cfg.ClientCAs = tls.RequireAndVerifyClientCert, cfg.RootCAs
		}
		b.listener = tls.NewListener(listener, cfg)
	}
	b.running.Go(b.accept)
	t.Cleanup(b.stop)
	return b
}

// Target returns the URL of a broker and a topic that nobody has used. The broker is
// the one that TOCSIN_PULSAR_URL names, and double is then nil; or else a new double.
func Target(t testing.TB) (url, topic string, double *Broker) {
	t.Helper()
	if url = os.Getenv("TOCSIN_PULSAR_URL"); url == "" {
		double = Start(t, Options{})
		url = double.URL
	}
	return url, "tocsin-test-" + rand.Text(), double
}

func (b *Broker) accept() {
	for {
		socket, err := b.listener.Accept()
		if err != nil {
			return
		}
		c := newConn(b, socket)
		b.change(func() {
			if b.conns[c] = struct{}{}; b.stopped {
				c.drop()
			}
		})
		b.running.Go(c.read)
		b.running.Go(c.write)
	}
}

func (b *Broker) stop() {
	b.change(func() { b.stopped = true })
	_ = b.listener.Close()
	b.DropConnections()
	b.running.Wait()
}

func (b *Broker) change(apply func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	apply()
	b.thawed.Broadcast()
}
