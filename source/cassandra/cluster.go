package cassandra

import (
	"context"
	"crypto/tls"
	"net"
	"strings"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// newCluster has the settings for one session.
func newCluster(ctx context.Context, cfg *Config) (*gocql.ClusterConfig, error) {
	cluster := gocql.NewCluster(cfg.Hosts...)
	cluster.Port = cfg.Port
	cluster.ProtoVersion = 4 // the one that every release since 2.2 speaks
	cluster.Metadata.CacheMode = gocql.Disabled
	cluster.ReconnectInterval = 5 * time.Second
	if cfg.Username != "" {
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: cfg.Username, Password: cfg.Password}
	}
	if cfg.TLS != nil {
		settings, err := cfg.TLS.Load()
		if err != nil {
			return nil, err
		}
		cluster.HostDialer = secureDialer{settings, namesOf(ctx, cfg.Hosts), cluster.ConnectTimeout}
	}
	if strings.HasPrefix(cfg.Consistency, "local_") {
		cluster.HostFilter = firstDataCentre()
	}
	var err error
	cluster.Consistency, err = gocql.ParseConsistencyWrapper(cfg.Consistency)
	return cluster, err
}

// firstDataCentre keeps to that of the node that answers first. "Local" is wherever a statement
// is sent, and the driver would send a read to one data centre and its delete to another.
func firstDataCentre() gocql.HostFilter {
	var first atomic.Pointer[string]
	return gocql.HostFilterFunc(func(host *gocql.HostInfo) bool {
		name := host.DataCenter()
		first.CompareAndSwap(nil, &name)
		return name == *first.Load()
	})
}

// A secureDialer stands in for the driver's, which checks a certificate against the
// address even of a host that was named, and waits for ever for a handshake.
type secureDialer struct {
	settings *tls.Config
	names    map[string]string // by IP address
	timeout  time.Duration
}

// namesOf passes over a host that cannot be looked up, as the driver does.
func namesOf(ctx context.Context, hosts []string) map[string]string {
	names := map[string]string{}
	for _, host := range hosts {
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
		addresses, _ := net.DefaultResolver.LookupIP(ctx, "ip", host)
		for _, address := range addresses {
			names[address.String()] = host
		}
	}
	return names
}

// DialHost implements [gocql.HostDialer].
func (d secureDialer) DialHost(ctx context.Context, host *gocql.HostInfo) (*gocql.DialedHost, error) {
	settings := d.settings.Clone()
	if settings.ServerName == "" {
		settings.ServerName = d.names[host.ConnectAddress().String()]
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: d.timeout}, Config: settings}
	conn, err := dialer.DialContext(ctx, "tcp", host.ConnectAddressAndPort())
	if err != nil {
		return nil, err
	}
	return &gocql.DialedHost{Conn: conn, DisableCoalesce: true}, nil
}
