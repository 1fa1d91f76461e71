package admin

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/netguard"
)

// policy lets the page load its own files and call its own API. No string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func harden(header http.Header) {
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}

// admit says why r may not be served. The page's own files, which hold no data, are
// served without the token: a browser cannot send one before the page has asked for it.
func (h *Handler) admit(r *http.Request, wantsData bool) error {
	if new(http.CrossOriginProtection).Check(r) != nil {
		return failf(http.StatusForbidden, "a page of another origin may change nothing here")
	}
	if h.token == nil {
		return admitLocal(r)
	}
	if wantsData && !h.token.In(r.Header.Get("Authorization")) {
		return failf(http.StatusUnauthorized, `the token is missing or wrong; send it as "Authorization: Bearer TOKEN"`)
	}
	return nil
}

func admitLocal(r *http.Request) error {
	const remedy = "; set an admin token to allow it"
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // anything else is not loopback
	switch {
	case !peer.Addr().IsLoopback():
		return failf(http.StatusForbidden, "the request comes from another machine"+remedy)
	case isForwarded(r.Header):
		return failf(http.StatusForbidden, "the request comes through a proxy"+remedy)
	case !netguard.IsLoopback((&url.URL{Host: r.Host}).Hostname()): // any site can point its own name at 127.0.0.1
		return failf(http.StatusForbidden, "the request's Host is neither localhost nor a loopback address"+remedy)
	}
	return nil
}

func isForwarded(header http.Header) bool {
	for name := range header {
		if strings.HasPrefix(name, "X-Forwarded-") || slices.Contains([]string{"Forwarded", "Via", "X-Real-Ip"}, name) {
			return true
		}
	}
	return false
}
