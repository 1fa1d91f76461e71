// Package redisconn holds the settings for reaching Redis that the source, the sink
// and the store share, and makes go-redis clients from them.
package redisconn

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/tlsconf"
)

// Config says how to reach one server, a Cluster, or a master that Sentinel watches.
//
// [New] does all of the checking, so a struct that embeds Config and is itself
// validated reports no mistake twice.
type Config struct {
	// Address is the server's host and port, or the absolute path of its socket.
	Address string `yaml:"address,omitempty"`
	// Addresses lists nodes of a Cluster, any of which can name the rest.
	Addresses []string `yaml:"addresses,omitempty"`
	// Username names an ACL user. Without it, Password is the default user's.
	Username string `yaml:"username,omitempty"`
	Password string `yaml:"password,omitempty"`
	// DB is the database's number. A Cluster has only 0.
	DB int `yaml:"db,omitempty"`
	// TLS, even if empty, encrypts every connection, those to Sentinel too.
	TLS *tlsconf.Client `yaml:"tls,omitempty" validate:"-"`
	// Cluster says that the addresses are those of a Redis Cluster.
	Cluster bool `yaml:"cluster,omitempty"`
	// Sentinel finds the server, in place of an address.
	Sentinel *Sentinel `yaml:"sentinel,omitempty" validate:"-"`
}

// Sentinel says whom to ask for the current master.
type Sentinel struct {
	// Master is the name under which the Sentinels watch it.
	Master string `yaml:"master,omitempty" validate:"required"`
	// Addresses lists the Sentinels' hosts and ports.
	Addresses []string `yaml:"addresses,omitempty"`
	// Username and Password are the Sentinels' own. The master's are never sent to them.
	Username string `yaml:"username,omitempty"`
	Password string `yaml:"password,omitempty" validate:"required_with=Username"`
}

// servers returns the addresses to call first.
func (c Config) servers() []string {
	switch {
	case c.Sentinel != nil:
		return c.Sentinel.Addresses
	case c.Address != "":
		return []string{c.Address}
	default:
		return c.Addresses
	}
}

func (c Config) check() error {
	errs := []error{checkAddresses(c.Addresses)}
	mistake := func(when bool, field, cause string) {
		if when {
			errs = append(errs, &check.FieldError{Field: field, Err: errors.New(cause)})
		}
	}
	if isSocket := strings.HasPrefix(c.Address, "/") && !c.Cluster; c.Address != "" && !isSocket {
		errs = append(errs, checkAddress("address", c.Address))
	}
	if c.Sentinel == nil {
		mistake(len(c.servers()) == 0, "address", "is required, such as 127.0.0.1:6379, unless sentinel is set")
		mistake(c.Address != "" && len(c.Addresses) > 0, "addresses", "cannot be set together with address")
		mistake(len(c.Addresses) > 1 && !c.Cluster, "addresses",
			"lists several servers: set cluster to true, or list Sentinels under sentinel.addresses")
	} else {
		const conflict = "cannot be set together with sentinel"
		mistake(c.Address != "", "address", conflict)
		mistake(len(c.Addresses) > 0, "addresses", conflict)
		mistake(c.Cluster, "cluster", conflict)
		mistake(len(c.Sentinel.Addresses) == 0, "sentinel.addresses", "is required")
		errs = append(errs, check.Under("sentinel", errors.Join(check.Struct(c.Sentinel), checkAddresses(c.Sentinel.Addresses))))
	}
	// go-redis would skip authentication, and so act as the default user.
	mistake(c.Username != "" && c.Username != "default" && c.Password == "", "password",
		"is required with username; any will do for a user that has none")
	mistake(c.DB < 0, "db", "must be at least 0")
	mistake(c.DB > 0 && c.Cluster, "db", "must be 0 in a cluster")
	if c.TLS != nil {
		errs = append(errs, check.Under("tls", check.Struct(c.TLS)))
	}
	return errors.Join(errs...)
}

func checkAddresses(addresses []string) error {
	errs := make([]error, len(addresses))
	for i, address := range addresses {
		errs[i] = checkAddress(fmt.Sprintf("addresses[%d]", i), address)
	}
	return errors.Join(errs...)
}

// checkAddress does not quote the address, which may be a URL with a password.
func checkAddress(field, address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" || strings.ContainsAny(host, "/@, \t\r\n") || !isPort(port) {
		return check.Fieldf(field, "must be a host and port, such as 127.0.0.1:6379")
	}
	return nil
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}
