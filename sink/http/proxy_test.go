package http

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"net"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/tocsin/tocsin/sink"
)

// resolveToLoopback makes every name lead to 127.0.0.1, with no look-up leaving the process.
func resolveToLoopback(t *testing.T) {
	usual := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = usual })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go answerLookup(far)
		return near, nil
	}}
}

func answerLookup(conn net.Conn) {
	defer conn.Close()
	var m dnsmessage.Message
	query := make([]byte, 1024)
	if n, _ := conn.Read(query); n < 2 || m.Unpack(query[2:n]) != nil {
		return
	}
	m.Response, m.Authoritative = true, true
	if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
		m.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
			Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
		}}
	}
	answer, _ := m.Pack()
	_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
}

func TestHTTPSProxy(t *testing.T) {
	r := unstartedReceiver(t, nil)
	r.StartTLS()
	asked := make(chan string, 16)
	serve := serveProxy(r, asked)
	proxy := "https://ops:s3cret@" + listen(t, func(conn net.Conn, _ *bufio.Reader) {
		secured := tls.Server(conn, r.TLS)
		serve(secured, bufio.NewReader(secured))
	})
	cfg := Config{Proxy: proxy, TLS: trust(t, r), AllowHosts: []string{"127.0.0.1"}}
	s := open(t, cfg)

	deliver(t, s, sink.Notification{URL: "http://localhost/hook", TrustedHost: true})
	wantAsked(t, asked, "POST http://localhost/hook")
	for _, trusted := range []bool{true, false} {
		deliver(t, s, sink.Notification{URL: r.URL, TrustedHost: trusted, Body: []byte("twice wrapped")})
		wantAsked(t, asked, "CONNECT "+r.Listener.Addr().String())
		if got := r.last(); got.body != "twice wrapped" || got.Header.Get("Proxy-Authorization") != "" {
			t.Errorf("got %q and %v", got.body, got.Header)
		}
	}

	err := open(t, Config{URL: r.URL, Proxy: proxy}).Send(t.Context(), typical)
	wantError(t, err, false, "proxy "+strings.TrimPrefix(proxy, "https://ops:s3cret@")+": tls: failed to verify certificate")
	wantAsked(t, asked, "")
}

func TestProxyVariablesEndToEnd(t *testing.T) {
	resolveToLoopback(t)
	plain, secure := newReceiver(t, nil), unstartedReceiver(t, nil)
	secure.StartTLS()
	forPlain, askedPlain := newProxy(t, plain)
	forSecure, askedSecure := newProxy(t, secure)
	cfg := Config{TLS: trust(t, secure)}
	cfg.TLS.ServerName = "example.com" // the name in httptest's certificate

	for _, spell := range []func(string) string{strings.ToUpper, strings.ToLower} {
		for name, value := range map[string]string{"HTTP_PROXY": forPlain.String(), "HTTPS_PROXY": forSecure.String(), "NO_PROXY": ".own.test"} {
			t.Setenv(name, "")
			t.Setenv(strings.ToLower(name), "")
			t.Setenv(spell(name), value)
		}
		at := func(r *receiver, host string) string { return strings.Replace(r.URL, "127.0.0.1", host, 1) + "/" }
		for _, c := range []struct{ setting, url, plain, secure string }{
			{url: at(plain, "far.test"), plain: "POST " + at(plain, "far.test")},
			{url: at(secure, "far.test"), secure: "CONNECT " + strings.Split(at(secure, "far.test"), "/")[2]},
			{url: at(plain, "a.own.test")},
			{url: at(secure, "a.own.test")},
			{url: plain.URL},
			{url: at(plain, "far.test"), setting: "none"},
		} {
			cfg.URL, cfg.Proxy = c.url, c.setting
			deliver(t, open(t, cfg), sink.Notification{})
			wantAsked(t, askedPlain, c.plain)
			wantAsked(t, askedSecure, c.secure)
		}
	}
	if len(plain.all()) != 6 || len(secure.all()) != 4 {
		t.Errorf("got %d plain requests and %d secure, want 6 and 4", len(plain.all()), len(secure.all()))
	}
}
