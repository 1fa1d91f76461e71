package http

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/netguard"
	"github.com/tocsin/tocsin/sink"
)

// opaque hides a transport's type, as instrumentation does.
type opaque struct{ *http.Transport }

func opaqueClient(t *testing.T) *http.Client {
	client := &http.Client{Transport: opaque{new(http.Transport)}}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

// sendUnchecked skips the early check of a literal host, so that localhost
// meets the guard at dial time as any other name would.
func sendUnchecked(t *testing.T, s *Sink, rawURL string) error {
	var a attempt
	if err := s.build(&a.req, &sink.Notification{URL: rawURL, TrustedHost: true}); err != nil {
		t.Fatal(err)
	}
	guarded := *a.req.origin
	guarded.guard, a.req.origin = s.origins.guard, &guarded
	if err := s.transport.roundTrip(t.Context(), &a.req, &a.reply); err != nil {
		return s.cause(t.Context(), err)
	}
	return nil
}

func TestGuard(t *testing.T) {
	test := func(t *testing.T, cfg Config) {
		r := newReceiver(t, nil)
		s := open(t, cfg)
		mapped := strings.Replace(r.URL, "127.0.0.1", "[::ffff:127.0.0.1]", 1)
		for _, chosen := range []string{r.URL, r.byName(), mapped} {
			wantError(t, s.Send(t.Context(), sink.Notification{URL: chosen}), true, "--allow-host")
		}
		wantError(t, sendUnchecked(t, s, r.byName()), true, "--allow-host localhost")
		if opened := r.opened.Load(); opened != 0 {
			t.Fatalf("opened %d connections", opened)
		}
		for _, allowed := range []string{"LocalHost", "127.0.0.1", "127.0.0.0/8"} {
			cfg.AllowHosts = []string{allowed}
			deliver(t, open(t, cfg), sink.Notification{URL: r.byName()})
		}
	}
	onBothTransports(t, test)
	t.Run("opaque client", func(t *testing.T) { test(t, Config{Client: opaqueClient(t)}) })
}

func TestGuardedRequestsKeepToTheirOwnConnections(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, nil)
		cfg.Pool, cfg.AllowHosts = new(Pool), []string{"127.0.0.1"}
		s := open(t, cfg)
		deliver(t, s, sink.Notification{URL: r.URL, TrustedHost: true})
		deliver(t, s, sink.Notification{URL: r.URL})
		cfg.AllowHosts = []string{"127.0.0.0/8"}
		deliver(t, open(t, cfg), sink.Notification{URL: r.URL})
		if opened := r.opened.Load(); opened != 3 {
			t.Errorf("opened %d connections, want one for each level of trust", opened)
		}
	})
}

func TestOpaqueClientIsStoppedWhereItReallyConnects(t *testing.T) {
	r := newReceiver(t, nil)
	client := opaqueClient(t)
	guard, err := netguard.New("allow_hosts", []string{"127.0.0.2"})
	if err != nil {
		t.Fatal(err)
	}
	// The request goes to 127.0.0.1 although the check beforehand saw 127.0.0.2, as when a name changes.
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	resp, err := newClientTransport(client, guard).doWatched(req, &origin{hostname: "127.0.0.2", address: req.URL.Host, guard: guard})
	if err == nil {
		resp.Body.Close()
	}
	if wantError(t, err, false, "127.0.0.1 is a loopback address"); len(r.all()) != 0 {
		t.Error("the request arrived")
	}
}

// newProxy returns a proxy that reports each request. It answers a plain one
// itself, and leads every tunnel to r whatever was asked for.
func newProxy(t *testing.T, r *receiver) (*url.URL, <-chan string) {
	asked := make(chan string, 16)
	return &url.URL{Scheme: "http", User: url.UserPassword("ops", "s3cret"), Host: listen(t, serveProxy(r, asked))}, asked
}

func serveProxy(r *receiver, asked chan<- string) func(net.Conn, *bufio.Reader) {
	return func(conn net.Conn, in *bufio.Reader) {
		req, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		asked <- req.Method + " " + req.RequestURI
		switch {
		case req.Header.Get("Proxy-Authorization") != "Basic b3BzOnMzY3JldA==":
			_, _ = io.WriteString(conn, "HTTP/1.1 407 No\r\n\r\n")
		case req.Method == http.MethodConnect:
			_, _ = io.WriteString(conn, "HTTP/1.1 200 Established\r\n\r\n")
			relay(conn, in, r)
		default:
			_, _ = io.WriteString(conn, replyOK)
		}
	}
}

func relay(conn net.Conn, in io.Reader, r *receiver) {
	far, err := net.DialTCP("tcp", nil, r.Listener.Addr().(*net.TCPAddr))
	if err != nil {
		return
	}
	defer far.Close()
	go func() { _, _ = io.Copy(conn, far) }()
	_, _ = io.Copy(far, in)
}

func wantAsked(t *testing.T, asked <-chan string, want string) {
	t.Helper()
	var got string
	if len(asked) > 0 {
		got = <-asked
	}
	if got != want {
		t.Errorf("the proxy was asked for %q, want %q", got, want)
	}
}

func TestProxy(t *testing.T) {
	r := unstartedReceiver(t, nil)
	r.StartTLS()
	proxy, asked := newProxy(t, r)
	s := open(t, Config{Proxy: proxy.String(), TLS: trust(t, r)})

	deliver(t, s, sink.Notification{URL: "http://localhost/hook?a=1", TrustedHost: true})
	wantAsked(t, asked, "POST http://localhost/hook?a=1")
	deliver(t, s, sink.Notification{URL: r.URL, TrustedHost: true})
	wantAsked(t, asked, "CONNECT "+r.Listener.Addr().String())
	if got := r.last().Header.Get("Proxy-Authorization"); got != "" {
		t.Errorf("the destination was sent %q", got)
	}

	err := open(t, Config{URL: r.URL, Proxy: "http://" + proxy.Host}).Send(t.Context(), sink.Notification{})
	wantError(t, err, false, "proxy "+proxy.Host+": refused a tunnel to "+r.Listener.Addr().String()+": 407")
}

func TestSOCKSProxy(t *testing.T) {
	r := newReceiver(t, nil)
	address := listen(t, func(conn net.Conn, in *bufio.Reader) {
		_, _ = in.Discard(3) // the greeting
		_, _ = conn.Write([]byte{5, 0})
		_, _ = in.Discard(10) // a request for an IPv4 address
		_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		relay(conn, in, r)
	})
	deliver(t, open(t, Config{URL: "http://" + address + "/hook", Proxy: "socks5://" + address}), sink.Notification{})
	if got := r.last().RequestURI; got != "/hook" {
		t.Errorf("got %q", got)
	}
}

func TestProxyVariables(t *testing.T) {
	for name, value := range map[string]string{"HTTP_PROXY": "plain.example:1", "HTTPS_PROXY": "http://secure.example:2", "NO_PROXY": ".own.example"} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), "")
	}
	for _, c := range []struct{ setting, url, want string }{
		{"", "http://a.example", "plain.example:1"}, {"", "https://a.example", "secure.example:2"},
		{"", "https://a.own.example", ""}, {"none", "http://a.example", ""},
	} {
		o, err := open(t, Config{Proxy: c.setting}).origins.get(c.url, false)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		if o.proxy != nil {
			got = o.proxy.Host
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestGuardHoldsThroughAProxy(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, nil)
		proxy, asked := newProxy(t, r)
		if cfg.Client != nil {
			cfg.Client.Transport.(*http.Transport).Proxy = http.ProxyURL(proxy)
		} else {
			cfg.Proxy = proxy.String()
		}
		wantError(t, sendUnchecked(t, open(t, cfg), r.byName()), true, "--allow-host")
		wantAsked(t, asked, "")

		cfg.AllowHosts = []string{"127.0.0.1"}
		deliver(t, open(t, cfg), sink.Notification{URL: r.byName()})
		wantAsked(t, asked, "CONNECT "+r.Listener.Addr().String())
		if got := r.last().Host; "http://"+got != r.byName() {
			t.Errorf("Host is %q", got)
		}
	})
}
