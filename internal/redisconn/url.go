package redisconn

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/internal/tlsconf"
)

// ParseURL reads
//
//	redis[s]://[[username]:password@]host[:port][/db][?option=value&...]
//
// The options are db, cluster, addr (a further node or Sentinel; it may be repeated),
// master (which makes the hosts Sentinels), sentinel_username, sentinel_password, and
// with rediss the keys of [tlsconf.Client]. Errors quote no part of the URL, since a
// password that is not percent-encoded can end up in any of them.
func ParseURL(text string) (Config, error) {
	cfg, err := parseURL(strings.TrimSpace(text))
	if err == nil {
		err = cfg.check()
	}
	if err != nil {
		return Config{}, fmt.Errorf("redis URL: %w", err)
	}
	return cfg, nil
}

func parseURL(text string) (Config, error) {
	malformed := errors.New("is not of the form redis://user:password@host:port/db, with special characters percent-encoded")
	u, err := url.Parse(text)
	if err != nil {
		return Config{}, malformed
	}
	if u.Scheme != "redis" && u.Scheme != "rediss" {
		return Config{}, errors.New("must start with redis:// or rediss://")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.Hostname() == "" || u.Fragment != "" {
		return Config{}, malformed
	}
	options := urlOptions{query: query}

	cfg := Config{Username: u.User.Username(), Cluster: options.flag("cluster")}
	cfg.Password, _ = u.User.Password()
	if cfg.DB, err = strconv.Atoi(cmp.Or(options.text("db"), strings.Trim(u.Path, "/"), "0")); err != nil {
		return Config{}, errors.New("the database must be a number, as in redis://host:6379/0")
	}
	if u.Scheme == "rediss" {
		cfg.TLS = &tlsconf.Client{
			CAFile:             options.text("ca_file"),
			CertFile:           options.text("cert_file"),
			KeyFile:            options.text("key_file"),
			ServerName:         options.text("server_name"),
			InsecureSkipVerify: options.flag("insecure_skip_verify"),
		}
	}
	servers := func(defaultPort string) []string {
		return append([]string{net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))}, options.list("addr")...)
	}
	if master := options.text("master"); master != "" {
		cfg.Sentinel = &Sentinel{
			Master:    master,
			Addresses: servers("26379"),
			Username:  options.text("sentinel_username"),
			Password:  options.text("sentinel_password"),
		}
	} else if all := servers("6379"); len(all) > 1 {
		cfg.Addresses = all
	} else {
		cfg.Address = all[0]
	}
	return cfg, options.finish()
}

// urlOptions hands out a query's values, and notices those that nothing asked for.
type urlOptions struct {
	query url.Values
	known []string
	err   error
}

func (o *urlOptions) list(name string) []string {
	o.known = append(o.known, name)
	return o.query[name]
}

func (o *urlOptions) text(name string) string { return cmp.Or(o.list(name)...) }

func (o *urlOptions) flag(name string) bool {
	on, err := strconv.ParseBool(cmp.Or(o.text(name), "false"))
	if err != nil {
		o.err = fmt.Errorf("%s must be true or false", name)
	}
	return on
}

func (o *urlOptions) finish() error {
	for name := range o.query {
		if !slices.Contains(o.known, name) {
			return fmt.Errorf("has an option that is not one of %s", strings.Join(o.known, ", "))
		}
	}
	return o.err
}
