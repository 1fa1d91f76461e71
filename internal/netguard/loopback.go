package netguard

import (
	"net"
	"strings"
)

// IsLoopback reports whether a host, with no port, names this machine's loopback
// interface. It asks no resolver, whose answer may be anybody's.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
