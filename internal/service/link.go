package service

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/tocsin/tocsin/internal/netguard"
)

// A Link is a web address that can stand inside any service's markup.
type Link struct {
	URL string
	// Label names the host, so that a reader sees where the link leads.
	Label string
}

// MaxLink is the most bytes in a link's URL, counting each & as &amp;.
const MaxLink = 2000

// parseLink returns the zero Link unless text is an http or https URL. One that
// is too long is of no use cut.
func parseLink(text string) Link {
	if len(text) > MaxLink {
		return Link{}
	}
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"<>\\^`{|}", c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	u, err := url.Parse(escaped.String())
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return Link{}
	}
	host, ok := netguard.HostName(u.Hostname())
	if !ok {
		return Link{}
	}
	u.Host = strings.Replace(u.Host, u.Hostname(), host, 1)
	address := u.String()
	if len(address)+len("amp;")*strings.Count(address, "&") > MaxLink {
		return Link{}
	}
	return Link{URL: address, Label: "Open " + host}
}
