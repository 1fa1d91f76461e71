package http

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/url"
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

func TestAProxyThatWantsAPasswordMakesNoDeadLetter(t *testing.T) {
	proxy, _ := newProxy(t, nil)
	err := open(t, Config{URL: "http://localhost/hook", Proxy: "http://ops:wrong@" + proxy.Host}).Send(t.Context(), typical)
	wantError(t, err, false, "proxy "+proxy.Host+": refused the request: 407")
}

func TestATunnelMayFollowAnInterimReply(t *testing.T) {
	r := unstartedReceiver(t, nil)
	r.StartTLS()
	proxy := listen(t, func(conn net.Conn, in *bufio.Reader) {
		skipRequest(in)
		_, _ = io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
		relay(conn, in, r)
	})
	deliver(t, open(t, Config{URL: r.URL, Proxy: "http://" + proxy, TLS: trust(t, r)}), typical)
}

func TestAMalformedProxyIsNeitherPassedOverNorQuoted(t *testing.T) {
	for _, password := range []string{"s3c%ret", "s3c#ret", "31337/ret", "31337?ret", "s3c ret"} {
		setting := "http://ops:" + password + "@proxy.example:3128"
		_, fromSetting := chooseProxy(setting)
		t.Setenv("https_proxy", setting)
		t.Setenv("no_proxy", "own.example")
		choose := environmentProxy()
		_, fromVariable := choose(&origin{secure: true, address: "far.example:443"})
		for _, err := range []error{fromSetting, fromVariable} {
			if wantError(t, err, false, "percent-encoded"); err != nil && strings.Contains(err.Error(), password[:3]) {
				t.Errorf("got %v", err)
			}
		}
		if proxy, err := choose(&origin{secure: true, address: "own.example:443"}); proxy != nil || err != nil {
			t.Errorf("a host that needs no proxy got %v and %v", proxy, err)
		}
	}
}

func TestAHostsClientReachesItsProxyAsItWouldByItself(t *testing.T) {
	r := newReceiver(t, nil)
	proxy, asked := newProxy(t, r)
	login := http.Header{"Proxy-Authorization": {basicAuth(proxy.User)}}
	anonymous := &url.URL{Scheme: "http", Host: proxy.Host}
	for _, transport := range []*http.Transport{
		{Proxy: http.ProxyURL(anonymous), ProxyConnectHeader: login},
		{Proxy: http.ProxyURL(anonymous), GetProxyConnectHeader: func(context.Context, *url.URL, string) (http.Header, error) { return login, nil }},
	} {
		deliver(t, open(t, Config{Client: &http.Client{Transport: transport}, AllowHosts: []string{"127.0.0.1"}}), sink.Notification{URL: r.URL})
		wantAsked(t, asked, "CONNECT "+r.Listener.Addr().String())
	}

	// A listed name needs no tunnel, which many proxies give only to port 443.
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	t.Cleanup(client.CloseIdleConnections)
	deliver(t, open(t, Config{Client: client, AllowHosts: []string{"localhost"}}), sink.Notification{URL: "http://localhost/hook"})
	wantAsked(t, asked, "POST http://localhost/hook")
}
