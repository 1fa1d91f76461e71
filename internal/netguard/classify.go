package netguard

import (
	"net/netip"
	"slices"
)

var (
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
	globalIPv6 = netip.MustParsePrefix("2000::/3")

	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's platform services
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("240.0.0.0/4"),      // future use, and broadcast
		netip.MustParsePrefix("2001::/32"),        // Teredo
	}
)

// embedded returns the IPv4 address that a gateway would take addr to, or else addr.
func embedded(addr netip.Addr) netip.Addr {
	switch b := addr.As16(); {
	case nat64.Contains(addr):
		return netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(b[2:6]))
	default:
		return addr
	}
}

// classify says what kind of address addr is, or nothing if it is public.
func classify(addr netip.Addr) string {
	switch {
	case addr.IsLoopback():
		return "a loopback"
	case addr.IsPrivate():
		return "a private"
	case addr.IsLinkLocalUnicast():
		return "a link-local"
	case addr.IsUnspecified():
		return "an unspecified"
	case addr.IsMulticast():
		return "a multicast"
	case !addr.Is4() && !globalIPv6.Contains(addr),
		slices.ContainsFunc(reserved, func(network netip.Prefix) bool { return network.Contains(addr) }):
		return "a reserved"
	default:
		return ""
	}
}
