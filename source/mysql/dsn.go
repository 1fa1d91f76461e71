package mysql

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
)

const defaultPort = "3306"

// No error quotes the DSN: once it is malformed, any part of it may be the password.
var (
	errDSNForm    = errors.New(`is neither "user:password@tcp(host:port)/database" nor "mysql://user:password@host:port/database"`)
	errDSNEscapes = errors.New("is not a valid URL; special characters in its password need percent-encoding")
	errDSNPort    = errors.New("has a port that is not a number from 1 to 65535")
	errDSNTLS     = errors.New(`has a tls parameter other than "true", "false" or "skip-verify"`)
	errDSNOption  = errors.New("has a parameter other than tls, charset, collation, loc and parseTime")
)

// parseDSN reads a URL, or the form that Go's SQL drivers made usual.
func parseDSN(dsn string, tls *TLS) (server, error) {
	s := server{network: "tcp", tls: tls}
	dsn, split := strings.TrimSpace(dsn), s.splitDriverForm
	if strings.HasPrefix(dsn, "mysql://") || strings.HasPrefix(dsn, "mariadb://") {
		split = s.splitURL
	}
	query, err := split(dsn)
	if err != nil {
		return server{}, err
	}
	if s.user == "" || s.address == "" {
		return server{}, errDSNForm
	}
	if s.network == "tcp" {
		u := url.URL{Host: s.address}
		port := cmp.Or(u.Port(), defaultPort)
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || strings.Count(u.Hostname(), ":") == 1 {
			return server{}, errDSNPort
		}
		s.address = net.JoinHostPort(u.Hostname(), port)
	}
	err = s.applyParameters(query)
	return s, err
}

func (s *server) splitURL(dsn string) (query string, err error) {
	u, err := url.Parse(dsn)
	if err != nil || u.Fragment != "" || strings.Contains(u.Path+u.RawQuery, "@") {
		return "", errDSNEscapes
	}
	s.user, s.address, s.database = u.User.Username(), u.Host, strings.TrimPrefix(u.Path, "/")
	s.password, _ = u.User.Password()
	return u.RawQuery, nil
}

// splitDriverForm works from the right, since this form does not escape the password.
func (s *server) splitDriverForm(dsn string) (query string, err error) {
	at := strings.LastIndexByte(dsn, '@')
	if at < 0 {
		return "", errDSNForm
	}
	s.user, s.password, _ = strings.Cut(dsn[:at], ":")
	network, rest, _ := strings.Cut(dsn[at+1:], "(")
	address, rest, closed := strings.Cut(rest, ")")
	path, query, _ := strings.Cut(rest, "?")
	if !closed || network != "tcp" && network != "unix" || path != "" && path[0] != '/' {
		return "", errDSNForm
	}
	s.network, s.address, s.database = network, address, strings.TrimPrefix(path, "/")
	return query, nil
}

func (s *server) applyParameters(query string) error {
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return errDSNOption
	}
	for name := range parameters {
		switch name {
		case "tls", "charset", "collation", "loc", "parseTime": // the output is always UTF-8 and UTC
		default:
			return errDSNOption
		}
	}
	switch parameters.Get("tls") {
	case "", "false":
	case "true":
		s.tls = cmp.Or(s.tls, &TLS{})
	case "skip-verify":
		s.tls = cmp.Or(s.tls, &TLS{InsecureSkipVerify: true})
	default:
		return errDSNTLS
	}
	return nil
}
