package cassandra

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// A link is the session that reads and deletes share, made anew when it is lost.
type link struct {
	cfg     Config
	session atomic.Pointer[gocql.Session]
}

// use runs work on the session. A failure that is not a node's own answer ends the
// session: the driver looks only for the addresses that it knew, and seldom.
func (l *link) use(ctx context.Context, work func(*gocql.Session) error) error {
	session, err := l.connect(ctx)
	if err != nil {
		return err
	}
	err = work(session)
	_, answered := errors.AsType[gocql.RequestError](err)
	if err != nil && !answered && !errors.Is(err, errNoTable) && ctx.Err() == nil && l.session.CompareAndSwap(session, nil) {
		session.Close()
	}
	return err
}

func (l *link) connect(ctx context.Context) (*gocql.Session, error) {
	for {
		if session := l.session.Load(); session != nil {
			return session, nil
		}
		session, err := l.dial(ctx)
		if err != nil {
			return nil, fmt.Errorf("connect to Cassandra: %w", err)
		}
		if l.session.CompareAndSwap(nil, session) {
			return session, nil
		}
		session.Close()
	}
}

// dial gives up when ctx ends, which the driver cannot do.
func (l *link) dial(ctx context.Context) (*gocql.Session, error) {
	cluster, err := newCluster(ctx, &l.cfg)
	if err != nil {
		return nil, err
	}
	type outcome struct {
		session *gocql.Session
		err     error
	}
	dialed := make(chan outcome)
	go func() {
		session, err := cluster.CreateSession()
		select {
		case dialed <- outcome{session, err}:
		case <-ctx.Done():
			if err == nil {
				session.Close()
			}
		}
	}()
	select {
	case o := <-dialed:
		return o.session, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (l *link) close() {
	if session := l.session.Swap(nil); session != nil {
		session.Close()
	}
}
