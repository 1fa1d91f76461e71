// Package cepheushost is what the Cepheus format and the service that runs it both know of its listener.
package cepheushost

import (
	"cmp"
	"errors"
	"net"
	"net/url"

	"github.com/tocsin/tocsin/internal/netguard"
)

// SourceName is the name of a translated job's one source.
const SourceName = "ngsi"

// Address returns where a configuration with that host listens: on its port, and on
// every interface unless it names loopback.
func Address(host string) (string, error) {
	u, err := url.Parse(host)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return "", errors.New("must be a URL such as http://localhost:8080")
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	switch name := u.Hostname(); {
	case !netguard.IsLoopback(name):
		return ":" + port, nil
	case net.ParseIP(name) == nil:
		return net.JoinHostPort("127.0.0.1", port), nil
	default:
		return net.JoinHostPort(name, port), nil
	}
}
