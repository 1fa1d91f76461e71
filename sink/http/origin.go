package http

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"unique"

	"github.com/tocsin/tocsin/internal/netguard"
	"github.com/tocsin/tocsin/sink"
)

// An origin is a URL up to its path, and the way there.
type origin struct {
	secure bool
	// name is the scheme and host, which is all that an error may show.
	name string
	// host is as in a Host header, hostname has no port, and address always has one.
	host, hostname, address string
	// authorization is the header that the URL's userinfo stands for.
	authorization string
	// stranger says that an event chose the host, and the configuration does not name it.
	stranger bool

	guard *netguard.Guard // nil if the host is trusted
	proxy *url.URL        // nil if there is none
	route unique.Handle[route]
}

// A route is all that two requests must have in common to share a connection.
type route struct {
	secure                bool
	address, proxy, guard string
	tls                   TLS
}

func originOf(rawURL string) (*origin, error) {
	prefix, _ := splitURL(rawURL)
	return parseOrigin(prefix)
}

// parseOrigin's errors complete a sentence about the URL, and quote none of it.
func parseOrigin(prefix string) (*origin, error) {
	scheme, _, ok := strings.Cut(prefix, "://")
	scheme = strings.ToLower(scheme)
	if !ok || scheme != "http" && scheme != "https" {
		return nil, errors.New("must start with http:// or https://")
	}
	u, err := url.Parse(prefix)
	if err != nil {
		return nil, errors.New("has a malformed host, port or userinfo; special characters in a password need percent-encoding")
	}

	o := &origin{secure: scheme == "https", hostname: u.Hostname(), authorization: basicAuth(u.User)}
	if addr, err := netip.ParseAddr(o.hostname); err == nil && addr.Is6() {
		o.host = "[" + addr.WithZone("").String() + "]"
	} else if o.hostname, ok = netguard.HostName(o.hostname); ok {
		o.host = o.hostname
	} else {
		return nil, errors.New("has no valid host")
	}
	if port := u.Port(); port != "" {
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil, errors.New("has a port outside 1 to 65535")
		}
		o.host += ":" + port
	}
	o.name, o.address = scheme+"://"+o.host, net.JoinHostPort(o.hostname, portOf(u))
	return o, nil
}

func portOf(u *url.URL) string {
	switch u.Scheme {
	case "http":
		return cmp.Or(u.Port(), "80")
	case "https":
		return cmp.Or(u.Port(), "443")
	default:
		return cmp.Or(u.Port(), "1080")
	}
}

func basicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	if user.Username() == "" && password == "" {
		return ""
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

func (o *origin) wrap(err error) error { return fmt.Errorf("%s: %w", o.name, err) }

// checked reports whether the guard must see the address that o's host leads to.
func (o *origin) checked() bool { return o.guard != nil && !o.guard.AllowsName(o.hostname) }

// forwarded reports whether requests are handed to the proxy whole, rather than sent through a tunnel.
// A checked one never is, as the proxy would then look up the name for itself.
func (o *origin) forwarded() bool {
	return o.proxy != nil && !o.secure && !isSOCKS(o.proxy) && !o.checked()
}

// origins remembers the origins that a sink has sent to of late.
type origins struct {
	guard *netguard.Guard
	proxy proxyFunc // nil if the transport chooses for itself
	tls   TLS
	// home is the origin of the sink's URL, if any.
	home *origin

	mu    sync.RWMutex
	known map[originKey]*origin
}

type originKey struct {
	prefix  string
	guarded bool
}

// Events may choose any number of hosts. Forgetting one costs a parse, not a connection.
const (
	maxOrigins      = 256
	maxOriginLength = 4 << 10
)

func (c *origins) get(prefix string, guarded bool) (*origin, error) {
	c.mu.RLock()
	o := c.known[originKey{prefix, guarded}]
	c.mu.RUnlock()
	if o != nil {
		return o, nil
	}

	prefix = strings.Clone(prefix) // or it would keep a whole event alive
	o, err := c.plan(prefix, guarded)
	if err != nil || len(prefix) > maxOriginLength {
		return o, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil || len(c.known) >= maxOrigins {
		c.known = make(map[originKey]*origin)
	}
	c.known[originKey{prefix, guarded}] = o
	return o, nil
}

func (c *origins) plan(prefix string, guarded bool) (*origin, error) {
	o, err := parseOrigin(prefix)
	if err != nil {
		return nil, sink.Permanent(fmt.Errorf("the URL %w", err))
	}
	r := route{secure: o.secure, address: o.address, tls: c.tls}
	if guarded {
		if err := c.guard.CheckLiteral(o.hostname); err != nil {
			return nil, sink.Permanent(o.wrap(err))
		}
		o.guard, r.guard, o.stranger = c.guard, c.guard.String(), !c.knows(o)
	}
	if c.proxy != nil {
		if o.proxy, err = c.proxy(o); err != nil {
			return nil, o.wrap(err)
		}
		if o.proxy != nil {
			r.proxy = o.proxy.String()
		}
	}
	o.route = unique.Make(r)
	return o, nil
}
