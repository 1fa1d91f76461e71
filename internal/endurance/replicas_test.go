package endurance_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/redistest"
)

func TestReplicasLoseNothingToAKillAndARedisRestart(t *testing.T) {
	t.Parallel()
	events := size(20_000, 200_000)
	server, to := redistest.Start(t, redistest.Args("--appendonly", "yes")), newReceiver(t, events)
	job := streamJob(t, server, to, fmt.Sprintf("store: {redis: {address: %q}}", server.Addr))
	fill(t, server, events)
	var requests atomic.Int64
	to.failWhen(func(int) bool { // so that each replica has entries in hand and deliveries in the store
		time.Sleep(20 * time.Millisecond)
		return requests.Add(1)%20 == 0
	})

	doomed := startRunner(t, t.TempDir(), job)
	startRunner(t, t.TempDir(), job)
	startRunner(t, t.TempDir(), job)
	to.await(t, events/4)
	doomed.kill()
	to.await(t, events/2)
	server.Restart()
	to.await(t, events)

	await(t, "nothing to be pending", func() bool { return acknowledged(t, server) })
	distinct, duplicates := to.counts()
	t.Logf("%d arrived, %d twice", distinct, duplicates)
}
