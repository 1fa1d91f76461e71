// Package netguard keeps a host that an event chose from leading into the
// network that the program runs in.
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/tocsin/tocsin/internal/check"
)

// A Guard refuses addresses that are not public, unless they are allowed.
type Guard struct {
	names    []string
	networks []netip.Prefix
}

// New returns a guard that allows the given host names, addresses and CIDR
// ranges. Mistakes are reported as items of field.
func New(field string, allow []string) (*Guard, error) {
	g := new(Guard)
	var errs []error
	for i, entry := range allow {
		if !g.allow(strings.TrimSpace(entry)) {
			errs = append(errs, check.Fieldf(fmt.Sprintf("%s[%d]", field, i),
				"must be a host name, an IP address or a range such as 10.0.0.0/8, with no scheme, port or wildcard"))
		}
	}
	return g, errors.Join(errs...)
}

func (g *Guard) allow(entry string) bool {
	if network, err := netip.ParsePrefix(entry); err == nil {
		g.networks = append(g.networks, network)
		return true
	}
	if addr, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
		addr = addr.Unmap()
		g.networks = append(g.networks, netip.PrefixFrom(addr, addr.BitLen()))
		return true
	}
	name, ok := HostName(entry)
	g.names = append(g.names, strings.TrimSuffix(name, "."))
	return ok
}

// HostName returns a host name as DNS spells it, and whether it is one.
func HostName(name string) (string, bool) {
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		ascii, err := idna.Lookup.ToASCII(name)
		if err != nil {
			return "", false
		}
		name = ascii
	}
	const longest = 254
	name = strings.ToLower(name)
	return name, name != "" && len(name) <= longest && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

// String is the same for two guards only if they allow the same.
func (g *Guard) String() string { return fmt.Sprint(g.names, g.networks) }

// AllowsName reports whether host is allowed by name, wherever it leads.
func (g *Guard) AllowsName(host string) bool {
	return slices.Contains(g.names, strings.TrimSuffix(host, "."))
}

// Lists reports whether host is allowed as it is written: a name by name, and
// an address by itself or by a range. Being public does not count.
func (g *Guard) Lists(host string) bool {
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return g.AllowsName(host)
	}
	addr = addr.WithZone("").Unmap()
	return slices.ContainsFunc(g.networks, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// A RefusedError says that a host leads to an address that is not allowed.
type RefusedError struct {
	Host string
	Addr netip.Addr
	Kind string
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the event chose this host, and %s is %s address; to permit it, pass --allow-host %s or list it in allow_hosts",
		e.Addr, e.Kind, e.Host)
}

// Check returns a [*RefusedError] unless host may lead to addr.
func (g *Guard) Check(host string, addr netip.Addr) error {
	addr = addr.WithZone("").Unmap()
	reached := embedded(addr)
	kind := classify(reached)
	allowed := func(network netip.Prefix) bool { return network.Contains(addr) || network.Contains(reached) }
	if kind == "" || g.AllowsName(host) || slices.ContainsFunc(g.networks, allowed) {
		return nil
	}
	return &RefusedError{Host: host, Addr: addr, Kind: kind}
}

// CheckLiteral refuses what can be refused without a look-up: an address, or localhost.
func (g *Guard) CheckLiteral(host string) error {
	if addr, err := netip.ParseAddr(host); err == nil {
		return g.Check(host, addr)
	}
	if host == "localhost" && g.Check(host, netip.IPv6Loopback()) != nil {
		return g.Check(host, netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	}
	return nil
}

// Resolve returns the addresses of host that pass, or an error if none does.
func (g *Guard) Resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	var passed []netip.Addr
	for _, addr := range addrs {
		if err = g.Check(host, addr); err == nil {
			passed = append(passed, addr.Unmap())
		}
	}
	if len(passed) == 0 {
		return nil, err
	}
	return passed, nil
}

// A DialFunc opens a connection, as [net.Dialer.DialContext] does.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Dialer wraps dial so that it is only ever given an IP address that has passed.
// A name is looked up once, so it cannot change between the check and the dial.
func (g *Guard) Dialer(dial DialFunc) DialFunc {
	return func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		if g.AllowsName(host) {
			return dial(ctx, network, address)
		}
		addrs, err := g.Resolve(ctx, host)
		for i, addr := range addrs {
			turn, cancel := share(ctx, len(addrs)-i)
			conn, err = dial(turn, network, net.JoinHostPort(addr.String(), port))
			cancel()
			if err == nil {
				break
			}
		}
		return conn, err
	}
}

// share gives one of several addresses its part of the time left, so that a silent one leaves some for the rest.
func share(ctx context.Context, among int) (context.Context, context.CancelFunc) {
	const least = 2 * time.Second
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, max(time.Until(deadline)/time.Duration(among), least))
}
