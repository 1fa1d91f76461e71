package http

import (
	"fmt"
	"net"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
	"unique"

	"github.com/tocsin/tocsin/sink"
)

func TestSinksShareAPoolUntilTheLastCloses(t *testing.T) {
	r, pool := newReceiver(t, nil), new(Pool)
	a, b := open(t, Config{URL: r.URL + "/a", Pool: pool}), open(t, Config{URL: r.URL + "/b", Pool: pool})
	deliver(t, a, sink.Notification{})
	a.Close()
	a.Close()
	deliver(t, b, sink.Notification{})
	if opened := r.opened.Load(); opened != 1 || pool.count != 1 {
		t.Errorf("opened %d connections and kept %d, want one", opened, pool.count)
	}
	if b.Close(); pool.count != 0 || pool.sweeper != nil {
		t.Errorf("%d connections and sweeper %v outlast the sinks", pool.count, pool.sweeper)
	}
	wantError(t, b.Send(t.Context(), sink.Notification{}), false, "closed")
}

type countedSocket struct {
	net.Conn
	closed chan struct{}
}

func (s countedSocket) Close() error { s.closed <- struct{}{}; return nil }

func TestIdleConnectionsAreBoundedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const hosts = 3 * maxIdle
		pool, closed := new(Pool), make(chan struct{}, hosts)
		pool.join()
		for i := range hosts {
			pool.put(unique.Make(route{address: strconv.Itoa(i)}), &conn{socket: countedSocket{closed: closed}})
		}
		for _, wantOpen := range []int{maxIdle, maxIdle, 0} {
			pool.mu.Lock()
			routes := len(pool.idle)
			pool.mu.Unlock()
			if open := hosts - len(closed); open != wantOpen || routes != wantOpen {
				t.Errorf("%d connections are open on %d routes, want %d", open, routes, wantOpen)
			}
			time.Sleep(sweepEvery + time.Second)
		}
	})
}

func TestOriginsAreBounded(t *testing.T) {
	s := open(t, Config{})
	for i := range 3 * maxOrigins {
		if _, err := s.Preview(sink.Notification{URL: fmt.Sprintf("https://h%d.example", i)}); err != nil {
			t.Fatal(err)
		}
	}
	if got := len(s.origins.known); got > maxOrigins {
		t.Errorf("the sink remembers %d origins", got)
	}
}
