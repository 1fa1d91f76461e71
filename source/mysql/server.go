package mysql

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	proto "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql/internal/column"
)

const (
	dialTimeout = 10 * time.Second
	// queryTimeout is how long a server may be silent while it owes an answer.
	queryTimeout = time.Minute
)

// A server is where the database is, and how to log in to it.
type server struct {
	network, address string
	user, password   string
	database         string
	tls              *TLS
}

// connect opens a connection for queries, which the end of ctx breaks.
func (s *server) connect(ctx context.Context) (*client.Conn, error) {
	secure, err := s.tlsConfig()
	if err != nil {
		return nil, err
	}
	conn, err := client.ConnectWithDialer(ctx, s.network, s.address, s.user, s.password, "", s.dialer(ctx), func(c *client.Conn) error {
		c.ReadTimeout, c.WriteTimeout = queryTimeout, queryTimeout
		c.SetTLSConfig(secure)
		return nil
	})
	if err != nil {
		err = fmt.Errorf("mysql: connect to %s: %w", s.address, err)
		if errorCode(err) == proto.ER_ACCESS_DENIED_ERROR {
			err = source.Fatal(fmt.Errorf("%w; check the user and the password in the DSN", err))
		}
	}
	return conn, err
}

// hangUp says goodbye, or the server would log an aborted connection.
func hangUp(conn *client.Conn) {
	if conn.Quit() != nil {
		_ = conn.Close()
	}
}

// dialer makes connections that close when life ends, as the client takes no context.
func (s *server) dialer(life context.Context) client.Dialer {
	return func(context.Context, string, string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(life, s.network, s.address)
		if err != nil {
			return nil, err
		}
		return boundConn{conn, context.AfterFunc(life, func() { _ = conn.Close() })}, nil
	}
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}

// tlsConfig is nil for a plain connection.
func (s *server) tlsConfig() (*tls.Config, error) {
	if s.tls == nil {
		return nil, nil
	}
	cfg, err := s.tls.Load()
	if err != nil {
		return nil, source.Fatal(fmt.Errorf("mysql: %w", err))
	}
	if cfg.ServerName == "" {
		cfg.ServerName, _, _ = net.SplitHostPort(s.address)
	}
	return cfg, nil
}

func flavorOf(conn *client.Conn) string {
	if strings.Contains(conn.GetServerVersion(), "MariaDB") {
		return proto.MariaDBFlavor
	}
	return proto.MySQLFlavor
}

// errorCode is the server's number for err, or zero if err is not the server's.
func errorCode(err error) uint16 {
	if refusal, ok := errors.AsType[*proto.MyError](err); ok {
		return refusal.Code
	}
	return 0
}

// queryText is [column.Query], with errors that name the statement.
func queryText(conn *client.Conn, statement string) ([][]string, error) {
	rows, err := column.Query(conn, statement)
	if err != nil {
		return nil, fmt.Errorf("mysql: %s: %w", statement, err)
	}
	return rows, nil
}

func execute(conn *client.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := queryText(conn, statement); err != nil {
			return err
		}
	}
	return nil
}
