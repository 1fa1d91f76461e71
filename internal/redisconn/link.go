package redisconn

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// A Link is a client whose calls end as soon as their context does. go-redis stops
// waiting for a reply only when its client is closed, so a Link closes it and makes
// another for the next call. It is therefore for one caller at a time.
type Link struct {
	connector *Connector
	block     time.Duration

	mu     sync.Mutex
	client redis.UniversalClient // nil until it is needed
	closed bool
}

// Link returns a [Link] for commands that the server may hold for as long as block.
// It holds no connection or goroutine until it is used.
func (c *Connector) Link(block time.Duration) *Link { return &Link{connector: c, block: block} }

// Do calls use. If that fails after ctx has ended, the error is ctx's.
func (l *Link) Do(ctx context.Context, use func(redis.UniversalClient) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	client, err := l.get()
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { _ = client.Close() })
	err = use(client)
	if deadline, ok := ctx.Deadline(); ok && err != nil && !time.Now().Before(deadline) {
		<-ctx.Done() // the socket's copy of the deadline may have passed first
	}
	if !stop() {
		l.mu.Lock()
		l.client = nil
		l.mu.Unlock()
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (l *Link) get() (redis.UniversalClient, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, redis.ErrClosed
	}
	if l.client == nil {
		l.client = l.connector.BlockingClient(l.block)
	}
	return l.client, nil
}

// Close fails the call in progress and all later ones. It may be called at any time.
func (l *Link) Close() {
	l.mu.Lock()
	client := l.client
	l.client, l.closed = nil, true
	l.mu.Unlock()
	if client != nil {
		_ = client.Close() // nothing is buffered, so nothing can be lost
	}
}
