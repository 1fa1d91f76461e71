package netguard_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/netguard"
)

func newGuard(t *testing.T, allow ...string) *netguard.Guard {
	t.Helper()
	g, err := netguard.New("allow_hosts", allow)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestCheck(t *testing.T) {
	for kind, addrs := range map[string]string{
		"":               "203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7",
		"a loopback":     "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 64:ff9b::127.0.0.1 2002:7f00:1::",
		"a private":      "10.0.0.1 172.16.0.1 192.168.0.1 fd00::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1",
		"a link-local":   "169.254.0.7 fe80::1 fe80::1%eth0",
		"an unspecified": "0.0.0.0 :: ::ffff:0.0.0.0",
		"a multicast":    "224.0.0.1 ff02::1",
		"a reserved":     "0.1.2.3 100.64.0.1 198.18.0.1 255.255.255.255 ::127.0.0.1 64:ff9b:1::1 fec0::1 2001::1",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			var got string
			if refusal, ok := errors.AsType[*netguard.RefusedError](newGuard(t).Check("a.example", netip.MustParseAddr(addr))); ok {
				got = refusal.Kind
			}
			if got != kind {
				t.Errorf("%s is %q, want %q", addr, got, kind)
			}
		}
	}
}

func TestAllow(t *testing.T) {
	g := newGuard(t, "Printer.Local.", "10.1.0.0/16", " 192.168.0.5", "[fd00::1]", "bücher.example")
	for _, c := range []struct {
		host, addr string
		want       bool
	}{
		{"printer.local", "127.0.0.1", true},
		{"xn--bcher-kva.example", "127.0.0.1", true},
		{"evil.printer.local", "127.0.0.1", false},
		{"a.example", "10.1.2.3", true},
		{"a.example", "::ffff:10.1.2.3", true},
		{"a.example", "10.2.0.1", false},
		{"a.example", "192.168.0.5", true},
		{"a.example", "192.168.0.6", false},
		{"a.example", "fd00::1", true},
	} {
		if err := g.Check(c.host, netip.MustParseAddr(c.addr)); (err == nil) != c.want {
			t.Errorf("%s at %s: got %v, want allowed: %v", c.host, c.addr, err, c.want)
		}
	}
}

func TestBadEntries(t *testing.T) {
	bad := []string{"", "a.example:80", "http://a.example", "*.example", "10.0.0.0/33"}
	if _, err := netguard.New("allow_hosts", bad); len(check.Split(err)) != len(bad) {
		t.Errorf("got %v, want %d mistakes", err, len(bad))
	}
}

func TestDialerPassesOnOnlyCheckedAddresses(t *testing.T) {
	var dialled []string
	record := func(_ context.Context, _, address string) (net.Conn, error) {
		dialled = append(dialled, address)
		return nil, net.ErrClosed
	}
	if _, err := newGuard(t).Dialer(record)(t.Context(), "tcp", "localhost:80"); !errors.As(err, new(*netguard.RefusedError)) {
		t.Errorf("got %v, want a refusal", err)
	}
	if _, err := newGuard(t, "127.0.0.1").Dialer(record)(t.Context(), "tcp", "localhost:80"); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v, want the dialer's error", err)
	}
	if !slices.Equal(dialled, []string{"127.0.0.1:80"}) {
		t.Errorf("dialled %v", dialled)
	}
}

func TestListsOnlyWhatIsWritten(t *testing.T) {
	g := newGuard(t, "crm.example", " 10.0.0.0/8", "[::1]", "::ffff:192.0.2.1")
	for host, want := range map[string]bool{
		"crm.example": true, "10.1.2.3": true, "::ffff:10.1.2.3": true, "::1": true, "192.0.2.1": true,
		"other.example": false, "203.0.113.7": false, "64:ff9b::10.1.2.3": false,
	} {
		if got := g.Lists(host); got != want {
			t.Errorf("Lists(%q) = %v, want %v", host, got, want)
		}
	}
}
