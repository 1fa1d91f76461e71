// Package cqltest runs a stand-in for one Cassandra node, for tests. It speaks
// version 4 of the native protocol to real drivers, and keeps write times,
// tombstones, expiry, paging and lightweight transactions as Cassandra does.
// It has no replicas, collections, range deletes or descending order.
package cqltest

import (
	"crypto/tls"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/tlsconf"
)

// Options say what a node demands of its clients.
type Options struct {
	// Username, if set, makes clients log in.
	Username, Password string
	// TLS, as made by tlstest.New, holds the certificate to serve.
	TLS *tlsconf.Client
}

// A Node is a running server. Its methods are safe for concurrent use.
type Node struct {
	t       testing.TB
	options Options
	addr    *net.TCPAddr
	tls     *tls.Config
	running sync.WaitGroup

	mu       sync.Mutex
	listener net.Listener
	conns    map[net.Conn]struct{}
	schema   schema
	prepared map[string]*statement // by id
	direct   map[string]*statement // those of Exec, by text
	hook     func(Statement) error
	clock    int64
}

// Start starts an empty node on a loopback port. It ends with the test.
func Start(t testing.TB, options Options) *Node {
	t.Helper()
	n := &Node{
		t: t, options: options, schema: newSchema(), conns: map[net.Conn]struct{}{},
		prepared: map[string]*statement{}, direct: map[string]*statement{},
	}
	if options.TLS != nil {
		cert, err := tls.LoadX509KeyPair(options.TLS.CertFile, options.TLS.KeyFile)
		if err != nil {
			t.Fatal(err)
		}
		n.tls = &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12}
	}
	n.addr = n.listen("127.0.0.1:0")
	t.Cleanup(func() {
		n.Stop()
		n.running.Wait()
	})
	return n
}

// Target returns hosts for a test that needs only CQL: those of a real cluster
// if TOCSIN_CASSANDRA_HOSTS lists them, between commas, or else a new node's.
func Target(t testing.TB) []string {
	t.Helper()
	if hosts := strings.Fields(strings.ReplaceAll(os.Getenv("TOCSIN_CASSANDRA_HOSTS"), ",", " ")); len(hosts) > 0 {
		return hosts
	}
	return []string{Start(t, Options{}).Addr()}
}

// Addr returns the node's host and port, joined.
func (n *Node) Addr() string { return n.addr.String() }

// Port returns the node's port on 127.0.0.1.
func (n *Node) Port() int { return n.addr.Port }

// Connections counts those that are open.
func (n *Node) Connections() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.conns)
}

func (n *Node) listen(addr string) *net.TCPAddr {
	n.t.Helper()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		n.t.Fatal(err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listener = listener
	n.running.Go(func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			n.running.Go(func() { n.serve(listener, socket) })
		}
	})
	return listener.Addr().(*net.TCPAddr)
}

func (n *Node) serve(from net.Listener, socket net.Conn) {
	n.mu.Lock()
	if n.listener != from {
		_ = socket.Close() // accepted just as the node stopped
	}
	n.conns[socket] = struct{}{}
	n.mu.Unlock()

	c := conn{Conn: socket, node: n}
	if n.tls != nil {
		c.Conn = tls.Server(socket, n.tls)
	}
	c.serve()

	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.conns, socket)
}

// now returns the time in microseconds, never the same twice.
func (n *Node) now() int64 {
	n.clock = max(n.clock+1, time.Now().UnixMicro())
	return n.clock
}
